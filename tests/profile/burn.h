#ifndef PROFILE_BURN_H
#define PROFILE_BURN_H

#include <time.h>

/* Spends CPU time in the calling function, however busy the machine is. */
static inline __attribute__((always_inline)) void burn(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("");
}

#endif
