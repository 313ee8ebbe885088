// SPDX-License-Identifier: MIT
/* What the machine has: its parameters, its CPUID leaves and its state at reset. */
#include "model.h"

#include <linux/module.h>

#include <asm/apic.h>
#include <asm/tsc.h>

struct machine machine = {.threads = 1, .skid = 1000};
DEFINE_PER_CPU(struct thread, threads);

#define PARAMETER(name) module_param_named(name, machine.name, uint, 0444)
PARAMETER(version); /* of Intel's architectural PMU, or AMD's PerfMon */
PARAMETER(pebs);    /* record format: 2, or 4 and up; 0 for none */
PARAMETER(ibs);     /* capabilities, as CPUID gives them; 0 for none */
PARAMETER(shares);  /* fields in a P-core's PERF_METRICS */
PARAMETER(atoms);   /* mask of the CPUs that are E-cores */
PARAMETER(threads); /* in a core: 1 or 2 */
PARAMETER(split);   /* whether two threads get half of the general counters each */
/* Masks of the counters. */
module_param_array_named(general, machine.general, uint, NULL, 0444);
module_param_array_named(fixed, machine.fixed, uint, NULL, 0444);
/* Nanoseconds from a precise record to its interrupt. */
module_param_named(skid, machine.skid, uint, 0644);
/* The event codes that the hypervisor lets general counters count; all, if none is listed. */
module_param_array_named(allow, machine.allow, uint, &machine.allow_count, 0644);

bool has_any_thread(void)
{
    return !machine.amd && (machine.version == 3 || machine.version == 4);
}

u8 model_core_type(void)
{
    if (!machine.atoms)
        return 0;
    return raw_cpu_ptr(&threads)->type == ATOM ? 0x20 : 0x40;
}

struct leaf {
    u32 a, b, c, d;
};

static void identify_amd(u32 number, struct leaf *leaf)
{
    if (number == 0x80000001) {
        leaf->c |= BIT(23) | (machine.ibs ? BIT(10) : 0) | (machine.vm ? 0 : BIT(24) | BIT(28));
    } else if (number == 0x8000001b) {
        leaf->a = machine.ibs;
    } else if (number == 0x80000022 && machine.version >= 2) {
        *leaf = (struct leaf){1, hweight32(machine.general[0])};
        if (!machine.vm) {
            leaf->b |= DF_COUNTERS << 10 | UMC_COUNTERS << 16;
            leaf->c = UMC_MASK;
        }
    }
}

/* Leaf 0xA lists only what both types of core have. */
static struct leaf architectural_leaf(void)
{
    unsigned other = !!machine.atoms, events = has_any_thread() ? 7 : 8;
    u32 general = machine.general[0] & machine.general[other];
    u32 fixed = machine.fixed[0] & machine.fixed[other];
    return (struct leaf){machine.version | hweight32(general) << 8 | 48 << 16 | events << 24,
                         events == 8 && !(fixed & BIT(SLOTS - FIXED)) ? BIT(7) : 0,
                         machine.version >= 5 ? fixed : 0,
                         hweight32(fixed) | 48 << 5 | (has_any_thread() ? 0 : BIT(15))};
}

static void identify_intel(enum unit type, u32 number, u32 subleaf, struct leaf *leaf)
{
    if (number == 1) {
        leaf->c |= BIT(15);
    } else if (number == 7) {
        leaf->d |= subleaf == 0 && machine.atoms ? BIT(15) : 0;
        leaf->a |= subleaf == 1 && machine.version >= 6 ? BIT(8) : 0;
    } else if (number == 0xa) {
        *leaf = architectural_leaf();
    } else if (number == 0x15 && !machine.vm && machine.version >= 4) {
        *leaf = (struct leaf){1, tsc_khz / 25000, 25000000};
    } else if (number == 0x1a) {
        leaf->a = model_core_type() << 24;
    } else if (number == 0x23 && machine.version >= 6 && subleaf < 2) {
        leaf->a = subleaf ? machine.general[type] : 3;
        leaf->b = subleaf ? machine.fixed[type] : 3;
    }
}

void identify(struct thread *thread, struct pt_regs *regs)
{
    struct leaf leaf;
    cpuid_count(regs->ax, regs->cx, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
    if (machine.amd)
        identify_amd(regs->ax, &leaf);
    else
        identify_intel(thread->type, regs->ax, regs->cx, &leaf);
    regs->ax = leaf.a, regs->bx = leaf.b, regs->cx = leaf.c, regs->dx = leaf.d;
}

static void __init set_feature(bool present, unsigned feature)
{
    if (present)
        setup_force_cpu_cap(feature);
}

/* The kernel read QEMU's CPUID before the model existed. */
static void __init set_features(void)
{
    bool amd = machine.amd;
    set_feature(!amd, X86_FEATURE_ARCH_PERFMON);
    set_feature(!amd, X86_FEATURE_PDCM);
    set_feature(machine.version >= 6, X86_FEATURE_ARCH_PERFMON_EXT);
    set_feature(machine.atoms, X86_FEATURE_HYBRID_CPU);
    set_feature(machine.pebs, X86_FEATURE_DTES64);
    set_feature(machine.pebs, X86_FEATURE_PEBS);
    set_feature(machine.ibs, X86_FEATURE_IBS);
    set_feature(amd, X86_FEATURE_PERFCTR_CORE);
    set_feature(amd, X86_FEATURE_TOPOEXT);
    set_feature(amd && machine.version >= 2, X86_FEATURE_PERFMON_V2);
    set_feature(amd && !machine.vm, X86_FEATURE_PERFCTR_NB);
    set_feature(amd && !machine.vm, X86_FEATURE_PERFCTR_LLC);
    set_feature(amd && !machine.vm, X86_FEATURE_RAPL);
}

static void __init reset_thread(unsigned cpu)
{
    struct thread *thread = per_cpu_ptr(&threads, cpu);
    thread->cpu = cpu;
    thread->type = machine.atoms >> cpu & 1 ? ATOM : CORE;
    thread->sibling = machine.threads == 2 ? per_cpu_ptr(&threads, cpu ^ 1) : NULL;
    thread->mode = KERNEL;
    thread->global_control = machine.general[thread->type];
    thread->present = machine.general[thread->type] | (u64)machine.fixed[thread->type] << FIXED;
    if (thread->type == CORE && machine.shares)
        thread->present |= BIT(SHARE);
}

/* A console initcall comes after the command line is read, and before features are acted on. */
static int __init start(void)
{
    unsigned cpu;
    machine.amd = boot_cpu_data.x86_vendor == X86_VENDOR_AMD;
    machine.vm = boot_cpu_has(X86_FEATURE_HYPERVISOR);
    if (machine.split && machine.threads == 2)
        machine.general[CORE] >>= hweight32(machine.general[CORE]) / 2;
    set_features();
    for_each_possible_cpu (cpu)
        reset_thread(cpu);
    lapic_timer_period = NSEC_PER_SEC / HZ; /* measuring it takes QEMU ten seconds */
    start_energy();
    start_interrupts();
    return start_traps();
}
console_initcall(start);
