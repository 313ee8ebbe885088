// SPDX-License-Identifier: MIT
/* A CPU's counters: how fast each one runs, and when it overflows. */
#include "model.h"

#include <linux/cpumask.h>

#define AMD_CODE 0xf000000ffull /* the bits of an event code; all of them select Merge */
#define AMD_FLOPS 0x03
#define AMD_CYCLES 0x76
#define AMD_SMT_CONTENTION 0x1000060a0ull
#define INTEL_CYCLES 0x3c
#define INTEL_ONE_THREAD_ACTIVE 0x23c
#define INTEL_FIXED_REFERENCE 0x300
#define THRESHOLD 0xff000000

void advance(struct counter *counter, u64 nanoseconds)
{
    u64 whole = mul_u64_u64_div_u64(counter->rate, nanoseconds, NSEC_PER_SEC);
    counter->fraction += counter->rate * nanoseconds - whole * NSEC_PER_SEC;
    counter->value += whole + counter->fraction / NSEC_PER_SEC;
    counter->fraction %= NSEC_PER_SEC;
}

static u64 event_of(u64 select)
{
    return select & (machine.amd ? 0xfff84ffffull : 0xff13ff84ffffull);
}

/* As in KVM, a filtered event is programmed without a fault and then never counts. */
static bool is_filtered(unsigned i, u64 select)
{
    for (unsigned n = 0; n < machine.allow_count; n++)
        if (machine.allow[n] == ((select & 0xff) | (machine.amd ? select >> 24 & 0xf00 : 0)))
            return false;
    return machine.allow_count && i < FIXED;
}

static enum sharing sharing_of(u64 select)
{
    u64 event = event_of(select);
    if (select & ANY_THREAD && has_any_thread())
        return EITHER;
    if (machine.amd && event == AMD_SMT_CONTENTION)
        return TOGETHER;
    if (!machine.amd && event == INTEL_ONE_THREAD_ACTIVE)
        return ALONE;
    bool cycles = machine.amd ? event == AMD_CYCLES || event == 0x100000120
                              : (event & 0xff) == INTEL_CYCLES || event == INTEL_FIXED_REFERENCE;
    return cycles || event & THRESHOLD ? OWN_TIME : HALVED;
}

/* Zen adds at most 15 in a cycle, unless the counter is even and the next one selects Merge. */
static bool is_unpaired(const struct counter *counter, unsigned i)
{
    return machine.amd && (counter->select & AMD_CODE) == AMD_FLOPS &&
           (i & 1 || (counter[1].select & (AMD_CODE | ENABLE)) != (AMD_CODE | ENABLE));
}

static void set_rate(struct thread *thread, unsigned i)
{
    struct counter *counter = &thread->counter[i];
    u64 event = event_of(counter->select);
    bool merge = machine.amd && event == AMD_CODE;
    counter->rate = 0;
    if (counter->select & ENABLE && !merge && !is_filtered(i, counter->select))
        counter->rate = rate_of(thread->type, event, i);
    if (is_unpaired(counter, i))
        counter->rate = min(counter->rate, 15 * rate_of(CORE, AMD_CYCLES, i));
    counter->sharing = sharing_of(counter->select);
    __assign_bit(i, &thread->running, counter->rate);
}

void set_selector(struct thread *thread, unsigned i, u64 select)
{
    thread->counter[i].select = select;
    set_rate(thread, i);
    if (machine.amd && i & 1)
        set_rate(thread, i - 1);
}

/* A fixed counter, and each share of the slots, acts as a general one with a made-up selector. */
void set_fixed_control(struct thread *thread, u64 control)
{
    /* Where the general event counts a slower clock, the fixed one has a rate of its own. */
    u16 reference = has_rate(thread->type, INTEL_FIXED_REFERENCE) ? INTEL_FIXED_REFERENCE : 0x13c;
    const u16 events[] = {0xc0, INTEL_CYCLES, reference, 0x1a4, 0x73, 0x19c, 0x2c2};
    thread->fixed_control = control;
    for (unsigned i = 0; i < ARRAY_SIZE(events); i++, control >>= 4) {
        u64 on = (control & 1 ? KERNEL | ENABLE : 0) | (control & 2 ? USER | ENABLE : 0);
        u64 select = events[i] | on | (control & 4 ? ANY_THREAD : 0) |
                     (control & 8 ? INTERRUPT : 0) | (control & BIT_ULL(32) ? ADAPTIVE : 0);
        if (thread->counter[FIXED + i].select == select)
            continue;
        set_selector(thread, FIXED + i, select);
        if (FIXED + i == SLOTS && thread->present & BIT(SHARE))
            for (unsigned n = 0; n < machine.shares; n++)
                set_selector(thread, SHARE + n, (0x80 + n) << 8 | on);
    }
}

static unsigned long counting(const struct thread *thread)
{
    u64 enabled = (thread->global_control & GENMASK_ULL(SHARE - 1, 0)) | BIT_ULL(IBS);
    if (thread->global_control & BIT_ULL(SHARE) && enabled & BIT_ULL(SLOTS))
        enabled |= GENMASK_ULL(COUNTERS - 1, SHARE);
    return thread->running & enabled;
}

/* For how much of a span of time the counter runs, given the modes of the core's threads. */
static u64 time_counted(const struct thread *thread, const struct counter *counter, u64 span)
{
    const struct thread *sibling = thread->sibling;
    unsigned other = sibling && cpu_online(sibling->cpu) ? sibling->mode : HALTED;
    if (!(counter->select & (thread->mode | (counter->sharing == EITHER ? other : 0))))
        return 0;
    switch (counter->sharing) {
    case HALVED: return other ? span / 2 : span;
    case ALONE: return other ? 0 : span;
    case TOGETHER: return other ? span : 0;
    default: return span;
    }
}

void catch_up(struct thread *thread, u64 now)
{
    unsigned long active = counting(thread), i;
    u64 span = now - thread->synced;
    thread->synced = now;
    for_each_set_bit (i, &active, COUNTERS) {
        struct counter *counter = &thread->counter[i];
        u64 time = time_counted(thread, counter, span);
        if (!time)
            continue;
        advance(counter, time);
        if (counter->value <= WIDTH_MASK || i >= SHARE)
            continue;
        counter->value &= WIDTH_MASK;
        if (i != IBS)
            thread->status |= BIT_ULL(i);
        thread->to_record |= BIT_ULL(i) & (thread->pebs_enable | BIT_ULL(IBS));
        if (counter->select & INTERRUPT)
            interrupt_after(thread, 0);
    }
}

/* At most a second. It may be too short, since the sibling can slow a counter down. */
u64 time_to_overflow(struct thread *thread)
{
    unsigned long active = counting(thread), i;
    u64 time = NSEC_PER_SEC;
    for_each_set_bit (i, &active, SHARE) {
        struct counter *counter = &thread->counter[i];
        u64 left = WIDTH_MASK + 1 - counter->value;
        if (left < counter->rate && counter->select & thread->mode &&
            (counter->select & INTERRUPT || thread->pebs_enable & BIT_ULL(i) || i == IBS))
            time = min(time, mul_u64_u64_div_u64(left, NSEC_PER_SEC, counter->rate));
    }
    return time;
}
