#include "host/state.h"

/* From linux/capability.h, whose older versions lack the last. */
enum capability {
    CAPABILITY_RAW_IO = 17,
    CAPABILITY_ADMIN = 21,
    CAPABILITY_PERFMON = 38
};

static uint64_t status_field(struct host *host, const char *label)
{
    const char *status = host_read(host, STATUS_FILE);
    struct text rest = text_of(status ? status : ""), line;
    uint64_t number;
    while (text_split(&rest, '\n', &line))
        if (text_take_prefix(&line, label) && text_to_unsigned_in(text_trim(line), 16, &number))
            return number;
    return 0;
}

static bool file_has(struct host *host, const char *path, const char *word)
{
    const char *text = host_read(host, "%s", path);
    return text && strstr(text, word);
}

/* Arm has no flag for it, so the firmware's names must tell. */
bool host_is_virtual(struct host *host)
{
    static const char vendor[] = "/sys/class/dmi/id/sys_vendor";
    static const char product[] = "/sys/class/dmi/id/product_name";
    static const char *const vendors[] = {"QEMU",          "Amazon EC2",    "Google",
                                          "Alibaba Cloud", "Tencent Cloud", "OpenStack",
                                          "Hetzner",       "Parallels",     "VMware"};
    uint32_t features[4];
    if (host_cpuid(host, 1, 0, features))
        return features[2] >> 31;
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (file_has(host, vendor, vendors[i]))
            return !file_has(host, product, ".metal");
    return host_read(host, "/sys/hypervisor/type") ||
           file_has(host, "/sys/firmware/devicetree/base/compatible", "dummy-virt") ||
           file_has(host, product, "Virtual") || file_has(host, product, "KVM");
}

/* Only the first namespace maps every user to itself. */
static bool in_user_namespace(struct host *host)
{
    const char *map = host_read(host, "/proc/self/uid_map");
    return map && !strstr(map, " 4294967295");
}

const struct host_access *host_access(struct host *host)
{
    if (host->has_access)
        return &host->access;
    host->has_access = true;
    const char *paranoid = host_read(host, "/proc/sys/kernel/perf_event_paranoid");
    uint64_t capabilities = in_user_namespace(host) ? 0 : status_field(host, "CapEff:");
    host->access = (struct host_access){
        .paranoid = host_number(paranoid, 2),
        .has_perf_event = paranoid || host_list(host, PMU_FOLDER).count,
        .perfmon = capabilities >> CAPABILITY_PERFMON & 1,
        .admin = capabilities >> CAPABILITY_ADMIN & 1,
        .raw_io = capabilities >> CAPABILITY_RAW_IO & 1,
        .seccomp = status_field(host, "Seccomp:") != 0,
    };
    return &host->access;
}
