#include "backend/msr/device.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SELECTOR_INTERRUPT = 1 << 20,
    FIXED_INTERRUPTS = 0x8888888
};

/* This is code and not data, so that no catalog file can widen it. */
static const struct allowed_range {
    uint32_t first, last, stride;
    uint64_t interrupts;
} allowlist[] = {
    {0xc1, 0xca, 1, 0},                              /* Intel: counts */
    {0x186, 0x18f, 1, SELECTOR_INTERRUPT},           /* selectors */
    {0x1a6, 0x1a7, 1, 0},                            /* offcore response */
    {0x309, 0x30f, 1, 0},                            /* fixed counts */
    {0x329, 0x329, 1, 0},                            /* shares of the slots */
    {0x38d, 0x38d, 1, FIXED_INTERRUPTS},             /* fixed control */
    {0x38f, 0x38f, 1, 0},                            /* global control */
    {0x3f7, 0x3f7, 1, 0},                            /* front-end filter */
    {0x4c1, 0x4ca, 1, 0},                            /* full-width counts */
    {0xc0000301, 0xc0000301, 1, 0},                  /* AMD: global control */
    {0xc0010000, 0xc0010003, 1, SELECTOR_INTERRUPT}, /* selectors */
    {0xc0010004, 0xc0010007, 1, 0},                  /* counts */
    {0xc0010200, 0xc001020a, 2, SELECTOR_INTERRUPT}, /* extended selectors */
    {0xc0010201, 0xc001020b, 2, 0},                  /* extended counts */
};

int device_check_allowed(uint32_t address, uint64_t bits, tally_error *error)
{
    for (size_t i = 0; i < COUNT_OF(allowlist); i++) {
        const struct allowed_range *range = &allowlist[i];
        if (address < range->first || address > range->last ||
            (address - range->first) % range->stride)
            continue;
        if (bits & range->interrupts)
            return FAIL(error, EPERM,
                        "0x%" PRIx64 " in register 0x%" PRIx32
                        " would raise interrupts that nothing handles; clear its interrupt bit",
                        bits, address);
        return 0;
    }
    return FAIL(error, EPERM,
                "register 0x%" PRIx32 " is not a counter register, so Tally will not write it; "
                "correct the catalog file that names it",
                address);
}

const char *device_root(void)
{
    const char *root = secure_getenv("TALLY_MSR_ROOT");
    return root ? root : "";
}

static int fail_offline(int cpu, tally_error *error)
{
    return FAIL(error, ENXIO, "CPU %d is offline", cpu);
}

static int explain_open(struct host *host, int cpu, const char *path, int code, tally_error *error)
{
    if (code == ENXIO || !id_list_has(host_online_cpus(host), cpu))
        return fail_offline(cpu, error);
    if (code == ENOENT && host_list(host, "/sys/class/msr").count)
        return FAIL(error, code,
                    "the msr driver is loaded but %s is missing; in a container, pass that "
                    "device in",
                    path);
    if (code == ENOENT)
        return FAIL(error, code, "%s is missing: the msr module is not loaded; run 'modprobe msr'",
                    path);
    if (code == EACCES)
        return FAIL(error, code,
                    "no permission to read and write %s; run as root, or get that permission and "
                    "CAP_SYS_RAWIO",
                    path);
    if (code == EPERM && !host_access(host)->raw_io)
        return FAIL(error, code,
                    "opening %s needs the capability CAP_SYS_RAWIO; run as root, and in a "
                    "container add SYS_RAWIO",
                    path);
    if (code == EPERM)
        return FAIL(error, code,
                    "a user namespace or a device policy forbids opening %s; run on the host",
                    path);
    return FAIL(error, code, "cannot open %s: %s", path, strerror(code));
}

static int explain_refused_writes(struct host *host, int code, tally_error *error)
{
    if (code != EPERM)
        return FAIL(error, code, "the msr driver takes no writes: %s", strerror(code));
    const char *lockdown = host_read(host, "/sys/kernel/security/lockdown");
    const char *filter = host_read(host, "/sys/module/msr/parameters/allow_writes");
    bool locked = lockdown && !strstr(lockdown, "[none]");
    if (!locked && filter && strcmp(filter, "off") == 0)
        return FAIL(error, code,
                    "the msr driver's write filter is on (allow_writes=off); run 'echo on > "
                    "/sys/module/msr/parameters/allow_writes'");
    if (locked || filter)
        return FAIL(error, code,
                    "kernel lockdown forbids writing registers; boot without lockdown (Secure "
                    "Boot often turns it on), or use the perf back end");
    return FAIL(error, code,
                "kernel lockdown or msr.allow_writes=off forbids writing registers, and only root "
                "can see which; run as root");
}

int device_open(struct msr_device *device, struct host *host, int cpu, tally_error *error)
{
    const char *recording = secure_getenv("TALLY_HOST");
    if (recording && *recording && !*device_root())
        return FAIL(error, EPERM,
                    "TALLY_HOST describes another machine, so this one's registers stay "
                    "untouched; unset it");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/cpu/%d/msr", device_root(), cpu);
    *device = (struct msr_device){cpu, open(path, O_RDWR | O_CLOEXEC)};
    if (device->descriptor < 0)
        return explain_open(host, cpu, path, errno, error);
    /* The driver applies lockdown and its filter even to a write of no bytes. */
    if (pwrite(device->descriptor, "", 0, 0) == 0)
        return 0;
    int code = errno;
    device_close(device);
    return explain_refused_writes(host, code, error);
}

void device_close(struct msr_device *device)
{
    if (device->descriptor >= 0)
        close(device->descriptor);
    device->descriptor = -1;
}

int device_read(const struct msr_device *device, uint32_t address, uint64_t *value,
                tally_error *error)
{
    if (pread(device->descriptor, value, sizeof *value, (off_t)address) == sizeof *value)
        return 0;
    if (errno == ENXIO)
        return fail_offline(device->cpu, error);
    return FAIL(error, EIO, "CPU %d has no register 0x%" PRIx32 "; a hypervisor may hide it",
                device->cpu, address);
}

int device_write(const struct msr_device *device, uint32_t address, uint64_t value,
                 tally_error *error)
{
    if (device_check_allowed(address, 0, error))
        return -1;
    if (pwrite(device->descriptor, &value, sizeof value, (off_t)address) == sizeof value)
        return 0;
    if (errno == ENXIO)
        return fail_offline(device->cpu, error);
    return FAIL(error, errno,
                "CPU %d refused the value 0x%" PRIx64 " in register 0x%" PRIx32 "; %s", device->cpu,
                value, address,
                errno == EPERM ? "the kernel has begun to forbid writes"
                               : "it may lack one of the event's modifiers");
}
