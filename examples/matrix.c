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
static volatile int matrix[SIZE][SIZE];

static void walk_rows(void)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            matrix[row][column] = row + column;
}

static void walk_columns(void)
{
    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++)
            matrix[row][column] = row + column;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "rows") == 0) {
        walk_rows();
    } else if (argc == 2 && strcmp(argv[1], "columns") == 0) {
        walk_columns();
    } else {
        fputs("usage: matrix rows|columns\n", stderr);
        return 2;
    }
    return 0;
}
