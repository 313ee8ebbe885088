/* Which CPU this is. CPUID goes through the seam as files named cpuid/LEAF or cpuid/LEAF.SUBLEAF.
 */
#include "host/state.h"

#include <stdio.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static const char *ask_cpu(struct host *host, uint32_t leaf, uint32_t subleaf)
{
    unsigned eax, ebx, ecx, edx;
    __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
    return arena_format(&host->arena, "eax=0x%08x ebx=0x%08x ecx=0x%08x edx=0x%08x", eax, ebx, ecx,
                        edx);
}
#else
static const char *ask_cpu(struct host *host, uint32_t leaf, uint32_t subleaf)
{
    (void)host, (void)leaf, (void)subleaf;
    return NULL;
}
#endif

static bool parse_registers(struct text rest, uint32_t registers[4])
{
    for (int i = 0; i < 4; i++) {
        struct text word, name;
        uint64_t number;
        if (!text_split(&rest, ' ', &word) || !text_split(&word, '=', &name) ||
            !text_to_unsigned(word, &number))
            return false;
        registers[i] = (uint32_t)number;
    }
    return true;
}

/* Answers are kept because CPUID traps to the hypervisor in a virtual machine. */
static bool read_leaf(struct host *host, uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    char path[40];
    if (subleaf)
        (void)snprintf(path, sizeof path, "cpuid/0x%08x.%u", leaf, subleaf);
    else
        (void)snprintf(path, sizeof path, "cpuid/0x%08x", leaf);
    struct host_file *file = host_file_entry(host, text_of(path));
    if (file && file->stale && host->live) {
        file->text = ask_cpu(host, leaf, subleaf);
        file->stale = false;
    }
    return file && file->text && parse_registers(text_of(file->text), registers);
}

bool host_cpuid(struct host *host, uint32_t leaf, uint32_t subleaf, uint32_t registers[4])
{
    uint32_t range[4];
    memset(registers, 0, sizeof range);
    /* Every x86 CPU has leaf 1, and a recording may leave out the first leaf of a range. */
    if (leaf > 1 && read_leaf(host, leaf & 0xffff0000, 0, range) && leaf > range[0])
        return false;
    return read_leaf(host, leaf, subleaf, registers);
}

static struct cpu_id x86_id(const uint32_t vendor[4], uint32_t signature)
{
    struct cpu_id id = {
        .family = signature >> 8 & 0xf, .model = signature >> 4 & 0xf, .stepping = signature & 0xf};
    memcpy(id.vendor, (uint32_t[]){vendor[1], vendor[3], vendor[2]}, 3 * sizeof(uint32_t));
    if (id.family >= 6)
        id.model |= (signature >> 16 & 0xf) << 4;
    if (id.family == 0xf)
        id.family += signature >> 20 & 0xff;
    return id;
}

struct cpu_id host_cpu_id(struct host *host, int cpu)
{
    uint32_t vendor[4], version[4];
    if (host_cpuid(host, 0, 0, vendor) && host_cpuid(host, 1, 0, version))
        return x86_id(vendor, version[0]);
    const char *text = host_read(host, CPU_FOLDER "/cpu%d/regs/identification/midr_el1", cpu);
    uint64_t midr;
    if (text && text_to_unsigned(text_of(text), &midr))
        return (struct cpu_id){.vendor = "arm", .midr = (uint32_t)midr};
    return (struct cpu_id){0};
}
