// SPDX-License-Identifier: MIT
/* Follows each CPU's mode, and delivers its overflows as NMIs from an HPET comparator. */
#include "model.h"

#include <linux/cpu.h>
#include <linux/io.h>

enum {
    TURN = 250 * NSEC_PER_USEC
};

static void __iomem *hpet;
static nmi_handler_t driver_handlers[2]; /* of the core PMU, and of IBS */
static unsigned handler_count;

static void set_alarm(struct thread *thread, u64 delay)
{
    void __iomem *timer = hpet + 0x100 + 0x20 * thread->cpu;
    if (!thread->has_alarm) { /* not sooner, as a CPU must get no NMI before it starts */
        thread->has_alarm = true;
        writel(0x400, timer + 0x10);                          /* an NMI, */
        writel(0xfee00000 | thread->cpu << 12, timer + 0x14); /* to this APIC, */
        writel(0x4104, timer); /* from a 32-bit comparator at 100 MHz */
    }
    writel(readl(hpet + 0xf0) + delay / 10 + 2, timer + 8);
}

static arch_spinlock_t *lock_of(struct thread *thread)
{
    return thread->cpu & 1 ? &thread->sibling->lock : &thread->lock;
}

/* Brings this core's counters up to date. Interrupts are off, and an NMI waits for leave(). */
struct thread *enter(void)
{
    struct thread *thread = raw_cpu_ptr(&threads);
    thread->busy = true;
    barrier();
    if (thread->sibling)
        arch_spin_lock(lock_of(thread));
    u64 now = native_sched_clock();
    catch_up(thread, now);
    if (thread->sibling)
        catch_up(thread->sibling, now);
    return thread;
}

void interrupt_after(struct thread *thread, u64 delay)
{
    thread->interrupt_at = min_not_zero(thread->interrupt_at, thread->synced + delay);
}

/* QEMU 7.2 lets one busy CPU starve the rest, so at each TURN an alarm makes all but one yield. */
static bool takes_turns(void)
{
    return system_state == SYSTEM_RUNNING && nr_cpu_ids > 1;
}

void leave(struct thread *thread)
{
    u64 now = thread->synced, due = now + (thread->to_record ? 0 : time_to_overflow(thread));
    if (takes_turns() && thread->mode != HALTED)
        due = min(due, now + TURN - now % TURN);
    if (thread->interrupt_at)
        due = min(due, max(now, thread->interrupt_at));
    if (due < now + NSEC_PER_SEC && (thread->alarm_at <= now || due < thread->alarm_at)) {
        thread->alarm_at = due;
        set_alarm(thread, max_t(s64, due - native_sched_clock(), 0));
    } else if (due >= now + NSEC_PER_SEC && thread->mode == HALTED && thread->alarm_at > now) {
        thread->alarm_at = 0; /* or an idle CPU would wake at every turn */
        set_alarm(thread, 40 * NSEC_PER_SEC);
    }
    if (thread->sibling)
        arch_spin_unlock(lock_of(thread));
    barrier();
    thread->busy = false;
    barrier();
    if (thread->missed_nmi) {
        thread->missed_nmi = false;
        set_alarm(thread, 0);
    }
}

static void set_mode(unsigned mode)
{
    struct thread *thread = raw_cpu_ptr(&threads);
    if (!thread->running && !thread->interrupt_at && !takes_turns()) {
        thread->mode = mode;
        return;
    }
    enter()->mode = mode;
    leave(thread);
}

void model_set_user(bool user)
{
    set_mode(user ? USER : KERNEL);
}

void model_halt(void)
{
    set_mode(HALTED);
    arch_cpu_idle();
    set_mode(KERNEL);
}

/* Precise sampling records the registers now. Its interrupt comes after the skid. */
static void write_records(struct thread *thread, const struct pt_regs *regs)
{
    unsigned long due = thread->to_record & thread->pebs_enable, i;
    for_each_set_bit (i, &due, IBS)
        record_pebs(thread, i, regs);
    if (thread->to_record & BIT_ULL(IBS))
        record_ibs(thread, regs);
    thread->to_record = 0;
}

/* The alarm may be early or stale, so the drivers are called only for a real overflow. */
static int handle_nmi(unsigned type, struct pt_regs *regs)
{
    struct thread *thread = raw_cpu_ptr(&threads);
    if (thread->busy) {
        thread->missed_nmi = true;
        return NMI_HANDLED;
    }
    unsigned mode = enter()->mode;
    write_records(thread, regs);
    thread->alarm_at = 0;
    if (thread->interrupt_at && thread->interrupt_at <= thread->synced) {
        thread->interrupt_at = 0;
        thread->mode = KERNEL;
        leave(thread);
        for (unsigned i = 0; i < handler_count; i++)
            driver_handlers[i](type, regs);
        enter()->mode = mode;
    }
    leave(thread);
    /* Yielding during a skid would spend it on another CPU's instructions. */
    if (!thread->interrupt_at && thread->cpu != thread->synced / TURN % nr_cpu_ids)
        cpu_relax();
    return NMI_HANDLED;
}

int model_register_nmi(unsigned type, struct nmiaction *action)
{
    if (WARN_ON(handler_count == ARRAY_SIZE(driver_handlers)))
        return -ENOSPC;
    driver_handlers[handler_count++] = action->handler;
    return 0;
}

void __init start_interrupts(void)
{
    register_nmi_handler(NMI_LOCAL, handle_nmi, 0, "pmu-model");
    hpet = ioremap(0xfed00000, 0x400);
    writel(1, hpet + 0x10);
}
