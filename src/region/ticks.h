/* The cheapest clock that all threads and processes share. */
#ifndef REGION_TICKS_H
#define REGION_TICKS_H

#include "base/clock.h"

static inline uint64_t ticks_now(void)
{
#ifdef __aarch64__
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return clock_nanoseconds();
#endif
}

static inline uint64_t ticks_per_second(void)
{
#ifdef __aarch64__
    uint64_t rate;
    __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
    return rate;
#else
    return NANOSECONDS_PER_SECOND;
#endif
}

#endif
