#include "../step.h"

static __attribute__((noinline)) void step(long count)
{
    middle(count);
}

void run_b(long count)
{
    step(count);
    __asm__ volatile(""); /* no tail call */
}
