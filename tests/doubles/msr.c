/*
 * A model of counter registers behind $TALLY_MSR_ROOT/dev/cpu/N/msr, written from the vendors'
 * rules and not from the catalog. The file is text: "KIND WIDTH", then "ADDRESS VALUE" for each
 * register.
 *
 * Writing N to 0xe0000000 + CODE makes N events happen in user mode, and 0xe1000000 in kernel mode.
 * Files beside the device inject faults: offline, locked, deaf (writes vanish), refuse-ADDRESS.
 * Every write is logged in the file "writes" there.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ENABLE (UINT64_C(1) << 22)
#define EVENTS 0xe0000000U

struct model {
    char folder[PATH_MAX], kind[16];
    unsigned width, count;
    uint64_t addresses[64], values[64];
};

static bool is_kind(const struct model *model, const char *kind)
{
    return strcmp(model->kind, kind) == 0;
}

static uint64_t *find(struct model *model, uint64_t address)
{
    for (unsigned i = 0; i < model->count; i++)
        if (model->addresses[i] == address)
            return &model->values[i];
    return NULL;
}

static bool has_fault(const struct model *model, const char *name)
{
    char path[2 * PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", model->folder, name);
    return access(path, F_OK) == 0;
}

static bool is_device(int descriptor, struct model *model)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t length = readlink(link, model->folder, sizeof model->folder - 1);
    if (length < 4 || memcmp(model->folder + length - 4, "/msr", 4) != 0)
        return false;
    model->folder[length - 4] = 0;
    return true;
}

static void load(struct model *model, int descriptor)
{
    char text[4096] = "", *rest = NULL;
    syscall(SYS_pread64, descriptor, text, sizeof text - 1, 0L);
    snprintf(model->kind, sizeof model->kind, "%.*s", (int)strcspn(text, " "), text);
    model->width = (unsigned)strtoul(text + strlen(model->kind), &rest, 10);
    while (model->count < 64 && (model->addresses[model->count] = strtoull(rest, &rest, 16)))
        model->values[model->count++] = strtoull(rest, &rest, 16);
}

static void save(const struct model *model, int descriptor)
{
    char text[4096];
    int length = sprintf(text, "%s %u\n", model->kind, model->width);
    for (unsigned i = 0; i < model->count; i++)
        length += sprintf(text + length, "0x%" PRIx64 " 0x%" PRIx64 "\n", model->addresses[i],
                          model->values[i]);
    syscall(SYS_pwrite64, descriptor, text, (size_t)length, 0L);
    if (ftruncate(descriptor, length))
        abort();
}

static void add(struct model *model, uint64_t address, uint64_t events)
{
    uint64_t *count = find(model, address);
    *count = (*count + events) & ((UINT64_C(1) << model->width) - 1);
}

static bool globally_enabled(struct model *model, unsigned bit)
{
    const uint64_t *global = find(model, 0x38f);
    return !global || *global >> bit & 1;
}

static void count_general(struct model *model, uint64_t code, bool kernel, uint64_t events)
{
    bool k8 = is_kind(model, "k8");
    uint64_t selectors = k8 ? 0xc0010000 : 0x186, counts = k8 ? 0xc0010004 : 0xc1;
    for (unsigned n = 0; n < 4 && find(model, selectors + n); n++) {
        uint64_t selector = *find(model, selectors + n);
        uint64_t enabler = is_kind(model, "p6") ? *find(model, 0x186) : selector;
        if ((selector & 0xffff) == code && enabler & ENABLE && selector >> (kernel ? 17 : 16) & 1 &&
            globally_enabled(model, n))
            add(model, counts + n, events);
    }
}

static void count_fixed(struct model *model, uint64_t code, bool kernel, uint64_t events)
{
    static const uint64_t codes[] = {0xc0, 0x3c, 0x300};
    const uint64_t *control = find(model, 0x38d);
    for (unsigned n = 0; control && n < 3; n++)
        if (code == codes[n] && *control >> (4 * n + !kernel) & 1 &&
            globally_enabled(model, 32 + n))
            add(model, 0x309 + n, events);
}

static int store(struct model *model, uint64_t address, uint64_t value)
{
    uint64_t largest = (UINT64_C(1) << model->width) - 1;
    const uint64_t *capabilities = find(model, 0x345);
    if (address >= 0xc1 && address <= 0xc8) {
        value = (uint64_t)(int64_t)(int32_t)value & largest;
    } else if (address >= 0x4c1 && address <= 0x4c8) {
        if (!capabilities || !(*capabilities >> 13 & 1) || value > largest)
            return EIO;
        address -= 0x400;
    }
    bool reserved = address == 0x187 && is_kind(model, "p6") && value & ENABLE;
    if (!find(model, address) || reserved)
        return EIO;
    *find(model, address) = value;
    return 0;
}

static int write_register(struct model *model, uint64_t address, uint64_t value)
{
    char name[PATH_MAX + 32];
    if (address >= EVENTS) {
        count_general(model, address & 0xffff, address >> 24 & 1, value);
        count_fixed(model, address & 0xffff, address >> 24 & 1, value);
        return 0;
    }
    snprintf(name, sizeof name, "%s/writes", model->folder);
    int log = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    dprintf(log, "0x%" PRIx64 " 0x%" PRIx64 "\n", address, value);
    close(log);
    snprintf(name, sizeof name, "refuse-0x%" PRIx64, address);
    if (has_fault(model, name) && value)
        return EIO;
    return has_fault(model, "deaf") ? 0 : store(model, address, value);
}

/* Like the driver's, an access is never cut in two by a signal. */
static ssize_t access_register(struct model *model, int descriptor, off_t address, uint64_t *value,
                               bool writing)
{
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    flock(descriptor, LOCK_EX);
    load(model, descriptor);
    int code = has_fault(model, "offline") ? ENXIO : 0;
    if (!code && writing) {
        code = write_register(model, (uint64_t)address, *value);
        save(model, descriptor);
    } else if (!code && find(model, (uint64_t)address)) {
        *value = *find(model, (uint64_t)address);
    } else if (!code) {
        code = EIO;
    }
    flock(descriptor, LOCK_UN);
    sigprocmask(SIG_SETMASK, &old, NULL);
    errno = code;
    return code ? -1 : (ssize_t)sizeof *value;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    struct model model = {0};
    if (!is_device(descriptor, &model))
        return syscall(SYS_pread64, descriptor, bytes, size, offset);
    return access_register(&model, descriptor, offset, bytes, false);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    struct model model = {0};
    uint64_t value = 0;
    if (!is_device(descriptor, &model))
        return syscall(SYS_pwrite64, descriptor, bytes, size, offset);
    if (has_fault(&model, "locked")) {
        errno = EPERM;
        return -1;
    }
    if (size != sizeof value)
        return size ? -1 : 0;
    memcpy(&value, bytes, size);
    return access_register(&model, descriptor, offset, &value, true);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
