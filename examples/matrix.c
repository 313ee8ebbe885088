/*
 * The same work in two orders:
 *
 *     tally compare --sim 'matrix rows' 'matrix columns'
 *
 * Along a row, 16 cells share a 64-byte cache line, so one access in 16 misses. Down a column,
 * each cell has a line of its own, which is evicted before the next column needs it.
 */
#include <stdio.h>
#include <string.h>

enum {
    SIZE = 2048
};

/* Volatile, or the compiler would change the order. */
static volatile int matrix[SIZE * SIZE];

static void walk(int outer_step, int inner_step)
{
    for (int outer = 0; outer < SIZE; outer++)
        for (int inner = 0; inner < SIZE; inner++)
            matrix[outer * outer_step + inner * inner_step] = outer;
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "rows") != 0 && strcmp(argv[1], "columns") != 0)) {
        fputs("usage: matrix rows|columns\n", stderr);
        return 2;
    }
    int inner_step = strcmp(argv[1], "rows") == 0 ? 1 : SIZE;
    walk(SIZE / inner_step, inner_step);
    return 0;
}
