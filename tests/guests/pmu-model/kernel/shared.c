// SPDX-License-Identifier: MIT
/* Counters that a socket's CPUs share: AMD's L3, data fabric and memory controllers, and energy. */
#include "model.h"

#include <linux/topology.h>

enum {
    DRAM = 0x619,
    PLATFORM = 0x64d,
    SAPPHIRE_RAPIDS = 0x8f
};

static struct socket_counters {
    struct counter df[DF_COUNTERS], l3[L3_COUNTERS], umc[UMC_COUNTERS];
} sockets[2];
/* Every socket and core uses the same power, so one counter serves for them all. */
static struct counter energy[] = {{0x611}, {DRAM}, {0x639}, {PLATFORM}, {0xc001029a}, {0xc001029b}};
static DEFINE_RAW_SPINLOCK(lock);

static u64 shared_rate(u64 select, enum unit unit)
{
    if (unit == WATTS) { /* in 2^-14 joules, but Sapphire Rapids has whole ones for the platform */
        bool whole = select == PLATFORM && boot_cpu_data.x86_model == SAPPHIRE_RAPIDS;
        return rate_of(unit, select, 0) / MSEC_PER_SEC << (whole ? 0 : 14);
    }
    if (!(select & (unit == UMC ? BIT(31) : ENABLE)))
        return 0;
    return rate_of(unit, select & (unit == DF ? 0x3f0f00ffff : 0xffff), 0);
}

static void refresh(struct counter *counter, enum unit unit)
{
    u64 now = native_sched_clock();
    advance(counter, now - counter->synced);
    counter->synced = now;
    counter->value &= unit == WATTS ? U32_MAX : WIDTH_MASK;
    counter->rate = shared_rate(counter->select, unit);
}

/* Selectors and counters alternate. */
bool access_uncore(enum unit unit, unsigned offset, u64 *value, bool write)
{
    struct socket_counters *own = &sockets[topology_physical_package_id(raw_smp_processor_id())];
    struct counter *counter = (unit == DF ? own->df : unit == L3 ? own->l3 : own->umc) + offset / 2;
    u64 *stored = offset & 1 ? &counter->value : &counter->select;
    guard(raw_spinlock)(&lock);
    refresh(counter, unit);
    if (write) {
        *stored = *value;
        refresh(counter, unit);
    }
    *value = *stored;
    return !machine.vm;
}

/* False if the register is not one of energy. */
bool read_energy(u32 msr, u64 *value)
{
    for (unsigned i = 0; i < ARRAY_SIZE(energy); i++) {
        if (energy[i].select != msr)
            continue;
        guard(raw_spinlock)(&lock);
        refresh(&energy[i], WATTS);
        *value = energy[i].value;
        return true;
    }
    return false;
}

void refresh_shared_rates(void)
{
    guard(raw_spinlock)(&lock);
    for (unsigned i = 0; i < ARRAY_SIZE(energy); i++)
        refresh(&energy[i], WATTS);
}

/* Linux ignores a domain that reads 0, as DRAM does in clients. */
void __init start_energy(void)
{
    for (unsigned i = 0; i < ARRAY_SIZE(energy); i++)
        energy[i].value = energy[i].select != DRAM || boot_cpu_data.x86_model == SAPPHIRE_RAPIDS;
}
