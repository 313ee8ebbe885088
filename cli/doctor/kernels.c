#include "doctor/kernels.h"

#include <sys/mman.h>
#include <unistd.h>

volatile uint64_t kernel_watched;

/* Sanitizers would add faults, branches and accesses of their own. */
#define KERNEL static __attribute__((no_sanitize("address", "undefined"))) void

KERNEL touch_pages(uint64_t rounds)
{
    size_t page = (size_t)getpagesize();
    char *pages =
        mmap(NULL, rounds * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return;
    madvise(pages, rounds * page, MADV_NOHUGEPAGE);
    for (uint64_t i = 0; i < rounds; i++)
        ((volatile char *)pages)[i * page] = 1;
    munmap(pages, rounds * page);
}

KERNEL write_watched(uint64_t rounds)
{
    while (rounds--)
        kernel_watched = rounds;
}

#if defined(__x86_64__)
#define LOOP(body) "1:" body "\n dec %0\n jnz 1b"
#define DOUBLE "add %1, %1"
#define BRANCH_ON_SIGN "test %0, %0\n js 1f\n nop\n 1:"
#elif defined(__aarch64__)
#define LOOP(body) "1:" body "\n subs %0, %0, #1\n b.ne 1b"
#define DOUBLE "add %1, %1, %1"
#define BRANCH_ON_SIGN "tbnz %0, #63, 1f\n nop\n 1:"
#endif

#ifdef LOOP

KERNEL empty_loop(uint64_t rounds)
{
    __asm__ volatile(LOOP("") : "+r"(rounds) : : "cc");
}

KERNEL dependent_additions(uint64_t rounds)
{
    uint64_t number = rounds;
    __asm__ volatile(LOOP(".rept 50\n" DOUBLE "\n.endr") : "+r"(rounds), "+r"(number) : : "cc");
}

/* The state is kept, so that no run repeats one that the predictor has seen. */
KERNEL random_branches(uint64_t rounds)
{
    static uint64_t kept = 1;
    uint64_t state = kept;
    while (rounds--) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        __asm__ volatile(BRANCH_ON_SIGN : : "r"(state) : "cc");
    }
    kept = state;
}

#endif

/* Interrupts add a few instructions and branches on x86, and a sibling thread adds cycles. */
const struct kernel kernels[] = {
    {"page-faults:u", "touch new pages", touch_pages, 200, 1, 1, 1},
    {NULL, "write to a watched address", write_watched, 100, 1, 1, 1},
#ifdef LOOP
    {"instructions:u", "a loop of two instructions", empty_loop, 200000, 2, 0.999, 1.001},
    {"cycles:u", "a chain of additions", dependent_additions, 10000, 50, 0.95, 1.5},
    {"branches:u", "a loop with one branch", empty_loop, 200000, 1, 0.999, 1.001},
    {"branch-misses:u", "branch on random bits", random_branches, 100000, 0.5, 0.9, 1.1},
#endif
    {0}};
