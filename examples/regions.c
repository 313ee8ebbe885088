/*
 * The same sum in two orders, each in a region:
 *
 *     tally stat --regions -M cache -- ./regions
 *     tally stat --regions --sim -- ./regions        # without hardware counters
 */
#include <tally.h>

#include <stdio.h>

enum {
    SIZE = 1024
};

static volatile int matrix[SIZE][SIZE];

static void fill(void)
{
    TALLY_SCOPE("fill");
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            matrix[row][column] = 1;
}

int main(void)
{
    long sum = 0;
    fill();

    TALLY_BEGIN("by rows");
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            sum += matrix[row][column];
    TALLY_END("by rows");

    TALLY_BEGIN("by columns");
    for (int column = 0; column < SIZE; column++)
        for (int row = 0; row < SIZE; row++)
            sum += matrix[row][column];
    TALLY_END("by columns");

    printf("%ld\n", sum);
    return 0;
}
