/* Reads a counter in user space, by the protocol of the page that the kernel maps for its event. */
#ifndef SELF_PAGE_H
#define SELF_PAGE_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The kernel writes it only on the counted thread's CPU, so compiler fences are enough. */
typedef const struct perf_event_mmap_page counter_page;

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

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define LANDING "bti j\n"
#define ENTRY_SHIFT "4"
#else
#define LANDING ""
#define ENTRY_SHIFT "3"
#endif
#define ENTRY(name) ".p2align " ENTRY_SHIFT "\n" LANDING "mrs %0, " name "\nb 2f\n"

/*
 * Each counter has an instruction of its own, so this jumps into a table of them: the general ones,
 * then cycles, then PMICNTR_EL0. Every entry takes as long, which a switch would not promise.
 */
ALWAYS_INLINE uint64_t cpu_read_counter(uint32_t counter)
{
    uint64_t value;
    /* clang-format off */
    __asm__ volatile("adr %0, 1f - (1 << " ENTRY_SHIFT ")\n"
                     "add %0, %0, %w1, uxtw " ENTRY_SHIFT "\n"
                     "br %0\n"
                     ".p2align " ENTRY_SHIFT "\n"
                     "1: .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18,"
                     "19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
                     ENTRY("pmevcntr\\n\\()_el0")
                     ".endr\n"
                     ENTRY("pmccntr_el0")
                     ENTRY("s3_3_c9_c4_0")
                     "2:"
                     : "=&r"(value)
                     : "r"(counter + 1));
    /* clang-format on */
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
        sequence = *(const volatile uint32_t *)&page->lock;
        atomic_signal_fence(memory_order_seq_cst);
        uint32_t index = *(const volatile uint32_t *)&page->index;
        if (UNLIKELY(!index) || UNLIKELY(!page->cap_user_rdpmc))
            return false;
        unsigned unused_bits = -(unsigned)page->pmc_width % 64;
        int64_t extended = (int64_t)(read_counter(index - 1) << unused_bits) >> unused_bits;
        *count = (uint64_t)page->offset + (uint64_t)extended;
        *missed = page->time_enabled - page->time_running;
        atomic_signal_fence(memory_order_seq_cst);
    } while (UNLIKELY(*(const volatile uint32_t *)&page->lock != sequence));
    return true;
}

#endif
