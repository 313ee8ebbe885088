#include "region/simulator.h"

#include "region/simulator_request.h"
#include "tally/regions.h"

/* Valgrind's client request: rotations that come to nothing, then an exchange that does too. */
static const char *ask(enum simulator_request request, const char *name, bool is_by_name,
                       uintptr_t frame)
{
    const char *answer = NULL;
#if defined(__x86_64__) && !defined(__ILP32__)
    const uint64_t words[6] = {request, (uintptr_t)name,
                               is_by_name ? SIMULATOR_BY_NAME : SIMULATOR_BY_SITE, frame};
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi;"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
#else
    (void)request, (void)name, (void)is_by_name, (void)frame;
#endif
    return answer;
}

bool simulator_wants_regions(void)
{
    return ask(SIMULATOR_WANTS_REGIONS, NULL, false, 0);
}

/* The first round pays for lazy binding. */
void simulator_calibrate(void)
{
    for (int round = 0; round < 2; round++) {
        TALLY_BEGIN(SIMULATOR_OUTER_REGION);
        TALLY_BEGIN(SIMULATOR_EMPTY_REGION);
        TALLY_END(SIMULATOR_EMPTY_REGION);
        TALLY_END(SIMULATOR_OUTER_REGION);
        tally_region_begin(SIMULATOR_OUTER_REGION);
        tally_region_begin(SIMULATOR_EMPTY_REGION);
        tally_region_end(SIMULATOR_EMPTY_REGION);
        tally_region_end(SIMULATOR_OUTER_REGION);
    }
}

const char *simulator_region_begin(const char *name, bool is_by_name, uintptr_t frame)
{
    return ask(SIMULATOR_BEGIN, name, is_by_name, frame);
}

void simulator_region_end(const char *name, bool is_by_name, uintptr_t frame)
{
    ask(SIMULATOR_END, name, is_by_name, frame);
}
