// SPDX-License-Identifier: MIT
/* AMD's instruction-based sampling of ops. A sample holds only the address. Fetches give none. */
#include "model.h"

#include <linux/perf_event.h>

#define CURRENT_COUNT GENMASK_ULL(58, 32)
enum {
    CYCLES = 0x76,
    DISPATCHED_OPS = 0x7aa
};

static u64 period_of(u64 control)
{
    return (control & IBS_OP_MAX_CNT) << 4 | (control & IBS_OP_MAX_CNT_EXT_MASK);
}

/* It counts in every mode, and waits while a sample is unread. */
static void set_control(struct thread *thread, u64 control)
{
    u64 period = period_of(control), count = (control & CURRENT_COUNT) >> 32;
    bool runs = (control & (IBS_OP_ENABLE | IBS_OP_VAL)) == IBS_OP_ENABLE && period;
    u64 event = control & IBS_OP_CNT_CTL ? DISPATCHED_OPS : CYCLES;
    thread->ibs_control = control;
    thread->to_record &= ~BIT_ULL(IBS);
    thread->counter[IBS].value = WIDTH_MASK + 1 - (count < period ? period - count : 1);
    set_selector(thread, IBS, runs ? event | USER | KERNEL | ENABLE : 0);
}

static u64 control_now(const struct thread *thread)
{
    u64 control = thread->ibs_control, period = period_of(control);
    u64 left = thread->to_record & BIT_ULL(IBS) ? 0 : WIDTH_MASK + 1 - thread->counter[IBS].value;
    if (!thread->counter[IBS].select)
        return control;
    return (control & ~CURRENT_COUNT) | (period - left) << 32;
}

void record_ibs(struct thread *thread, const struct pt_regs *regs)
{
    set_control(thread, (thread->ibs_control & ~CURRENT_COUNT) | IBS_OP_VAL);
    thread->ibs_address = regs->ip;
    interrupt_after(thread, machine.skid);
}

bool access_ibs(struct thread *thread, u32 msr, u64 *value, bool write)
{
    if (write && msr == MSR_AMD64_IBSOPCTL)
        set_control(thread, *value);
    if (write && msr == MSR_AMD64_IBSFETCHCTL)
        thread->ibs_fetch_control = *value;
    switch (msr) {
    case MSR_AMD64_IBSFETCHCTL: *value = thread->ibs_fetch_control; break;
    case MSR_AMD64_IBSOPCTL: *value = control_now(thread); break;
    case MSR_AMD64_IBSOPRIP: *value = thread->ibs_address; break;
    case MSR_AMD64_IBSCTL: *value = IBSCTL_LVT_OFFSET_VALID; break;
    default: *value = 0;
    }
    return true;
}

int model_setup_eilvt(u8 offset, u8 vector, u8 type, u8 mask)
{
    return 0;
}
