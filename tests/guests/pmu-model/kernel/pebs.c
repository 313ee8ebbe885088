// SPDX-License-Identifier: MIT
/* Intel's PEBS records. They hold the address and the registers, and nothing about memory. */
#include "model.h"

#include <linux/string.h>

/* Words of the debug store. */
enum {
    INDEX = 5,
    LIMIT,
    THRESHOLD,
    RESET
};
/* Groups of an adaptive record. */
enum {
    MEMORY = 1,
    REGISTERS = 2,
    VECTORS = 4
};
enum {
    HASWELL_SIZE = 192,
    BUFFER_FULL = 62
};

static void fill_haswell(u64 *record, unsigned i, const struct pt_regs *r)
{
    enum {
        STATUS = 18,
        EVENTING_IP = 22
    };
    u64 registers[] = {r->flags, r->ip, r->ax, r->bx,  r->cx,  r->dx,  r->si,  r->di,  r->bp,
                       r->sp,    r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    memcpy(record, registers, sizeof registers);
    record[STATUS] = BIT_ULL(i);
    record[EVENTING_IP] = r->ip;
}

static void fill_adaptive(u64 *record, u64 size, u64 groups, unsigned i, const struct pt_regs *r)
{
    u64 basic[] = {size << 48 | groups, r->ip, BIT_ULL(i), rdtsc()};
    u64 registers[] = {r->flags, r->ip, r->ax, r->cx,  r->dx,  r->bx,  r->sp,  r->bp,  r->si,
                       r->di,    r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    memcpy(record, basic, sizeof basic);
    if (groups & REGISTERS)
        memcpy(record + (groups & MEMORY ? 8 : 4), registers, sizeof registers);
}

static u64 size_of(u64 groups)
{
    if (machine.pebs < 4)
        return HASWELL_SIZE;
    return 32 + (groups & MEMORY ? 32 : 0) + (groups & REGISTERS ? 144 : 0) +
           (groups & VECTORS ? 256 : 0);
}

void record_pebs(struct thread *thread, unsigned i, const struct pt_regs *regs)
{
    u64 *store = (u64 *)thread->debug_store;
    u64 groups = thread->counter[i].select & ADAPTIVE ? thread->pebs_config & 7 : 0;
    u64 size = size_of(groups);
    if (!store || store[INDEX] + size > store[LIMIT])
        return;
    u64 *record = memset((void *)store[INDEX], 0, size);
    if (machine.pebs < 4)
        fill_haswell(record, i, regs);
    else
        fill_adaptive(record, size, groups, i, regs);
    store[INDEX] += size;

    unsigned reset = i >= FIXED && machine.pebs < 5 ? i - FIXED + 8 : i;
    thread->counter[i].value = store[RESET + reset] & WIDTH_MASK;
    thread->status &= ~BIT_ULL(i);
    if (store[INDEX] >= store[THRESHOLD]) {
        thread->status |= BIT_ULL(BUFFER_FULL);
        interrupt_after(thread, machine.skid);
    }
}
