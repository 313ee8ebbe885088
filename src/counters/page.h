/* Reads a counter in user space, by the protocol of the page that the kernel maps for its event. */
#ifndef COUNTERS_PAGE_H
#define COUNTERS_PAGE_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

typedef const volatile struct perf_event_mmap_page counter_page;

#if defined(__x86_64__)

#define CPU_READS_COUNTERS true

/* Keeps a read from passing the instructions before it. */
ALWAYS_INLINE void cpu_finish_instructions(void)
{
    __asm__ volatile("lfence");
}

ALWAYS_INLINE uint64_t cpu_read_counter(uint32_t counter)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(counter));
    return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

#define CPU_READS_COUNTERS true

ALWAYS_INLINE void cpu_finish_instructions(void)
{
    __asm__ volatile("isb");
}

#define READ_CASE(number, name)                                                                    \
    case number:                                                                                   \
        __asm__ volatile("mrs %0, " name : "=r"(value));                                           \
        break;
#define GENERAL(number) READ_CASE(number, "pmevcntr" #number "_el0")
#define TEN_GENERAL(tens)                                                                          \
    GENERAL(tens##0)                                                                               \
    GENERAL(tens##1) GENERAL(tens##2) GENERAL(tens##3) GENERAL(tens##4) GENERAL(tens##5)           \
        GENERAL(tens##6) GENERAL(tens##7) GENERAL(tens##8) GENERAL(tens##9)

/* Each counter has an instruction of its own. */
ALWAYS_INLINE uint64_t cpu_read_counter(uint32_t counter)
{
    uint64_t value;
    switch (counter) {
        TEN_GENERAL()
        TEN_GENERAL(1)
        TEN_GENERAL(2)
        GENERAL(30)
        READ_CASE(31, "pmccntr_el0")
        READ_CASE(32, "s3_3_c9_c4_0") /* PMICNTR_EL0, which older assemblers lack */
    default:
        __builtin_unreachable();
    }
    return value;
}

#else

#define CPU_READS_COUNTERS false

ALWAYS_INLINE void cpu_finish_instructions(void)
{
}

ALWAYS_INLINE uint64_t cpu_read_counter(uint32_t counter)
{
    return counter;
}

#endif

/*
 * Only the counted thread may call it. False if the kernel must be asked instead. The page's times
 * are stale, but while the event is on its counter their difference, `missed`, is not.
 */
ALWAYS_INLINE bool page_read(counter_page *page, uint64_t (*read_counter)(uint32_t counter),
                             uint64_t *count, uint64_t *missed)
{
    uint32_t sequence;
    do {
        sequence = page->lock;
        atomic_signal_fence(memory_order_seq_cst);
        uint32_t index = page->index;
        if (UNLIKELY(!index) || UNLIKELY(!page->cap_user_rdpmc))
            return false;
        unsigned unused_bits = -(unsigned)page->pmc_width % 64;
        int64_t extended = (int64_t)(read_counter(index - 1) << unused_bits) >> unused_bits;
        *count = (uint64_t)page->offset + (uint64_t)extended;
        *missed = page->time_enabled - page->time_running;
        atomic_signal_fence(memory_order_seq_cst);
    } while (UNLIKELY(page->lock != sequence));
    return true;
}

#endif
