#include "region/simulator.h"

#include "region/simulator_request.h"
#include "tally/regions.h"

/* Valgrind's client request: rotations that come to nothing, then an exchange that does too. */
static uint64_t ask(enum simulator_request request, const char *name)
{
    uint64_t answer = 0;
#if defined(__x86_64__) && !defined(__ILP32__)
    const uint64_t words[6] = {request, (uintptr_t)name};
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
#else
    (void)request, (void)name;
#endif
    return answer;
}

bool simulator_wants_regions(void)
{
    return ask(SIMULATOR_WANTS_REGIONS, NULL);
}

/* The first round pays for lazy binding. */
void simulator_calibrate(void)
{
    for (int round = 0; round < 2; round++) {
        TALLY_BEGIN(SIMULATOR_OUTER_REGION);
        TALLY_BEGIN(SIMULATOR_EMPTY_REGION);
        TALLY_END(SIMULATOR_EMPTY_REGION);
        TALLY_END(SIMULATOR_OUTER_REGION);
    }
}

void simulator_region_begin(const char *name)
{
    ask(SIMULATOR_BEGIN, name);
}

void simulator_region_end(const char *name)
{
    ask(SIMULATOR_END, name);
}
