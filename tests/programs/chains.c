/*
 * chains ROUNDS STEPS
 * Alternates between two chains of calls whose frames are alike, STEPS turns of a loop in each, so
 * that a stack copied a moment late looks sound but belongs to the other chain.
 */
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline)) void
#define CHAIN(outer, inner, weight)                                                                \
    APART inner(long steps)                                                                        \
    {                                                                                              \
        for (long i = 0; i < (weight)*steps; i++)                                                  \
            __asm__ volatile("");                                                                  \
    }                                                                                              \
    APART outer(long steps)                                                                        \
    {                                                                                              \
        inner(steps);                                                                              \
        __asm__ volatile(""); /* no tail call */                                                   \
    }

CHAIN(left_outer, left_inner, 3)
CHAIN(right_outer, right_inner, 1)

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: chains ROUNDS STEPS\n", stderr);
        return 2;
    }
    long steps = strtol(argv[2], NULL, 10);
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
        left_outer(steps);
        right_outer(steps);
    }
    return 0;
}
