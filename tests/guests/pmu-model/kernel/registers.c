// SPDX-License-Identifier: MIT
/* The registers that RDMSR, WRMSR and RDPMC reach, and which of their bits can be written. */
#include "model.h"

#include <asm/msr.h>

static bool plain(u64 *stored, u64 *value, bool write, u64 writable)
{
    if (write && *value & ~writable)
        return false;
    if (write)
        *stored = *value;
    *value = *stored;
    return true;
}

static bool constant(u64 stored, u64 *value, bool write)
{
    *value = stored;
    return !write;
}

static bool count(struct thread *thread, unsigned i, u64 *value, bool write)
{
    if (machine.amd && write)
        *value &= WIDTH_MASK;
    return thread->present & BIT(i) && plain(&thread->counter[i].value, value, write, WIDTH_MASK);
}

static bool selector(struct thread *thread, unsigned i, u64 *value, bool write)
{
    u64 writable = machine.amd ? 0x30fffffffff : 0xffffffff | (machine.pebs >= 4 ? ADAPTIVE : 0);
    if (machine.version >= 6)
        writable |= 0xff1000000000;
    if (!(thread->present & BIT(i)) || !plain(&thread->counter[i].select, value, write, writable))
        return false;
    if (write)
        set_selector(thread, i, *value);
    return true;
}

static bool fixed_control(struct thread *thread, u64 *value, bool write)
{
    u64 writable = 0;
    for (unsigned i = 0; i < 8; i++)
        if (thread->present & BIT(FIXED + i))
            writable |= (machine.pebs >= 4 ? 0x10000000full : 0xf) << 4 * i;
    if (!plain(&thread->fixed_control, value, write, writable))
        return false;
    set_fixed_control(thread, *value);
    return true;
}

/* Each byte is a share of the slots, in 255ths. The first four add up to 255 if their rates do. */
static bool metrics(struct thread *thread, u64 *value, bool write)
{
    u64 slots = thread->counter[SLOTS].value, sum = 0, before = 0, bytes = 0;
    for (unsigned n = 0; n < machine.shares; n++) {
        u64 *share = &thread->counter[SHARE + n].value;
        if (write)
            *share = slots * (*value >> 8 * n & 255) / 255;
        sum = n < 4 ? sum + *share : *share;
        u64 rounded = slots ? min((sum * 255 + slots / 2) / slots, 255ull) : 0;
        bytes |= (n < 4 ? rounded - before : rounded) << 8 * n;
        before = rounded;
    }
    *value = bytes;
    return thread->present & BIT(SHARE);
}

static bool global_control(struct thread *thread, u64 *value, bool write)
{
    return plain(&thread->global_control, value, write, thread->present);
}

static bool clear_status(struct thread *thread, u64 *value, bool write)
{
    thread->status &= write ? ~*value : ~0ull;
    *value = 0;
    return true;
}

static u64 capabilities(const struct thread *thread)
{
    enum {
        PEBS_TRAP = 0xc0,
        FULL_WIDTH = BIT(13),
        PEBS_BASELINE = BIT(14),
        METRICS = BIT(15)
    };
    bool has_shares = thread->present & BIT(SHARE) && (!machine.atoms || machine.version >= 6);
    return FULL_WIDTH | (has_shares ? METRICS : 0) | machine.pebs << 8 |
           (machine.pebs ? PEBS_TRAP : 0) | (machine.pebs >= 4 ? PEBS_BASELINE : 0);
}

/* In a VM, the registers of energy read 0, as under KVM. QEMU has all the others. */
static bool other_msr(u32 msr, u64 *value, bool write)
{
    if (!machine.vm && read_energy(msr, value))
        return !write;
    if (!machine.vm && msr == (machine.amd ? MSR_AMD_RAPL_POWER_UNIT : MSR_RAPL_POWER_UNIT))
        return constant(0xa0e03, value, write);
    return !(write ? wrmsrl_safe(msr, *value) : rdmsrl_safe(msr, value));
}

static bool intel_msr(struct thread *thread, u32 msr, u64 *value, bool write)
{
    enum {
        LOAD_LATENCY = 0xfull << 32
    };
    bool pebs = machine.pebs;
    switch (msr) {
    case 0xc1 ... 0xca:
        *value = (s64)(s32)*value & WIDTH_MASK;
        return count(thread, msr - 0xc1, value, write);
    case 0x4c1 ... 0x4ca: return count(thread, msr - 0x4c1, value, write);
    case 0x186 ... 0x18f: return selector(thread, msr - 0x186, value, write);
    case 0x309 ... 0x30f: return count(thread, FIXED + msr - 0x309, value, write);
    case 0x1900 ... 0x19bf:
        return machine.version >= 6 && msr % 4 < (msr < 0x1980 ? 2 : 1) &&
               (msr % 4 ? selector : count)(thread, (msr - 0x1900) / 4, value, write);
    case MSR_PERF_METRICS: return metrics(thread, value, write);
    case MSR_IA32_PERF_CAPABILITIES: return constant(capabilities(thread), value, write);
    case MSR_CORE_PERF_FIXED_CTR_CTRL: return fixed_control(thread, value, write);
    case MSR_CORE_PERF_GLOBAL_STATUS: return constant(thread->status, value, write);
    case MSR_CORE_PERF_GLOBAL_CTRL: return global_control(thread, value, write);
    case MSR_CORE_PERF_GLOBAL_OVF_CTRL: return clear_status(thread, value, write);
    case MSR_IA32_PEBS_ENABLE:
        return pebs && plain(&thread->pebs_enable, value, write, thread->present | LOAD_LATENCY);
    case MSR_PEBS_DATA_CFG:
        return machine.pebs >= 4 && plain(&thread->pebs_config, value, write, 0xff00000f);
    case MSR_IA32_DS_AREA: return pebs && plain(&thread->debug_store, value, write, ~0ull);
    case MSR_OFFCORE_RSP_0 ... MSR_OFFCORE_RSP_1:
        return !machine.vm && plain(&thread->extra[msr & 1], value, write, ~0ull);
    case MSR_PEBS_LD_LAT_THRESHOLD ... MSR_PEBS_FRONTEND:
        return !machine.vm && plain(&thread->extra[2 + (msr & 1)], value, write, ~0ull);
    }
    return other_msr(msr, value, write);
}

static bool amd_msr(struct thread *thread, u32 msr, u64 *value, bool write)
{
    bool global = machine.version >= 2;
    switch (msr) {
    case 0xc0010000 ... 0xc0010007:
        return (msr & 4 ? count : selector)(thread, msr & 3, value, write);
    case 0xc0010200 ... 0xc001020b:
        return (msr & 1 ? count : selector)(thread, (msr & 15) / 2, value, write);
    case 0xc0010230 ... 0xc001023b: return access_uncore(L3, msr - 0xc0010230, value, write);
    case 0xc0010240 ... 0xc001025f: return access_uncore(DF, msr - 0xc0010240, value, write);
    case 0xc0010800 ... 0xc001080f: return access_uncore(UMC, msr - 0xc0010800, value, write);
    case 0xc0011030 ... 0xc001103d: return machine.ibs && access_ibs(thread, msr, value, write);
    case 0xc0000300: return global && constant(thread->status, value, write);
    case 0xc0000301: return global && global_control(thread, value, write);
    case 0xc0000302: return global && clear_status(thread, value, write);
    }
    return other_msr(msr, value, write);
}

bool access_msr(struct thread *thread, u32 msr, u64 *value, bool write)
{
    return (machine.amd ? amd_msr : intel_msr)(thread, msr, value, write);
}

bool read_pmc(struct thread *thread, u32 index, u64 *value)
{
    enum {
        IS_METRICS = BIT(29),
        IS_FIXED = BIT(30)
    };
    if (machine.amd && index >= 10 && index < 16)
        return access_uncore(L3, 2 * (index - 10) + 1, value, false);
    if (machine.amd && index >= 6 && index < 28)
        return access_uncore(DF, 2 * (index - (index < 10 ? 6 : 12)) + 1, value, false);
    if (index == IS_METRICS)
        return metrics(thread, value, false);
    return (index & ~IS_FIXED) < 16 &&
           count(thread, index % 16 + (index & IS_FIXED ? FIXED : 0), value, false);
}
