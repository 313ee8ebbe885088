// SPDX-License-Identifier: MIT
/*
 * A model of x86 PMU hardware, built into the guest's kernel. It emulates RDMSR, WRMSR, RDPMC and
 * CPUID where they trap (see trap.h). An enabled counter advances with time, at the rate that
 * /proc/pmu gives its selector. docs/guests.md says what is modelled.
 */
#pragma once

#include <linux/percpu.h>
#include <linux/ptrace.h>
#include <linux/sched/clock.h>
#include <linux/spinlock.h>

#include <asm/nmi.h>
#include <asm/timer.h>

enum unit {
    CORE,
    ATOM,
    DF,
    L3,
    UMC,
    WATTS
};

/* Bits of a selector. A CPU's mode is HALTED, USER or KERNEL. */
#define HALTED 0
#define USER BIT_ULL(16)
#define KERNEL BIT_ULL(17)
#define INTERRUPT BIT_ULL(20)
#define ANY_THREAD BIT_ULL(21)
#define ENABLE BIT_ULL(22)
#define ADAPTIVE BIT_ULL(34)

#define WIDTH_MASK GENMASK_ULL(47, 0)

/* Counters are numbered as in IA32_PERF_GLOBAL_CTRL. IBS takes a number that is free there. */
enum {
    FIXED = 32,
    SLOTS = FIXED + 3,
    IBS = 47,
    SHARE = 48,
    COUNTERS = 56
};
enum {
    DF_COUNTERS = 16,
    L3_COUNTERS = 6,
    UMC_COUNTERS = 8,
    UMC_MASK = 3
};

/* How an event depends on the other thread of the core. */
enum sharing {
    HALVED,   /* work: half as fast while both threads run */
    OWN_TIME, /* cycles: unaffected */
    EITHER,   /* AnyThread: while either thread runs */
    ALONE,    /* only while the sibling is halted */
    TOGETHER, /* only while the sibling runs */
};

struct counter {
    u64 select, value;
    u64 rate, fraction; /* events a second, and billionths of an event */
    u64 synced;         /* for counters that CPUs share */
    enum sharing sharing;
};

/* The PMU of one logical CPU. */
struct thread {
    struct counter counter[COUNTERS];
    unsigned long present, running;
    u64 fixed_control, global_control, status, extra[4];
    u64 pebs_enable, pebs_config, debug_store;
    u64 ibs_control, ibs_address, ibs_fetch_control;
    u64 to_record;    /* PEBS and IBS counters that overflowed and wait for the registers */
    u64 interrupt_at; /* when the drivers get their NMI, or 0 */
    u64 synced, alarm_at;
    unsigned cpu, mode;
    enum unit type;
    struct thread *sibling;
    arch_spinlock_t lock; /* the first sibling's guards both */
    bool busy, missed_nmi, has_alarm;
};

/* Arrays have an entry for P-cores, then one for E-cores. machine.c describes the parameters. */
extern struct machine {
    uint version, pebs, shares, atoms, general[2], fixed[2], threads, split, skid, ibs;
    uint allow[64], allow_count;
    bool amd, vm;
} machine;

DECLARE_PER_CPU(struct thread, threads);

/* machine.c */
bool has_any_thread(void);
void identify(struct thread *thread, struct pt_regs *regs);

/* rates.c */
bool has_rate(enum unit unit, u64 event);
u64 rate_of(enum unit unit, u64 event, unsigned counter);

/* counters.c */
void advance(struct counter *counter, u64 nanoseconds);
void set_selector(struct thread *thread, unsigned i, u64 select);
void set_fixed_control(struct thread *thread, u64 control);
void catch_up(struct thread *thread, u64 now);
u64 time_to_overflow(struct thread *thread);

/* interrupts.c */
struct thread *enter(void);
void leave(struct thread *thread);
void interrupt_after(struct thread *thread, u64 delay);
void start_interrupts(void);

/* pebs.c and ibs.c */
void record_pebs(struct thread *thread, unsigned i, const struct pt_regs *regs);
void record_ibs(struct thread *thread, const struct pt_regs *regs);

/* Functions that access a register return false for a general protection fault. */
bool access_ibs(struct thread *thread, u32 msr, u64 *value, bool write);
bool access_msr(struct thread *thread, u32 msr, u64 *value, bool write);
bool read_pmc(struct thread *thread, u32 index, u64 *value);

/* shared.c */
bool access_uncore(enum unit unit, unsigned offset, u64 *value, bool write);
bool read_energy(u32 msr, u64 *value);
void refresh_shared_rates(void);
void start_energy(void);

/* traps.c */
int start_traps(void);

/* What the rest of the kernel calls, through trap.h and hooks. */
void model_set_user(bool user);
void model_halt(void);
u8 model_core_type(void);
int model_register_nmi(unsigned type, struct nmiaction *action);
int model_setup_eilvt(u8 offset, u8 vector, u8 type, u8 mask);
