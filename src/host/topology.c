#include "host/state.h"

#include <unistd.h>

const id_list *host_online_cpus(struct host *host)
{
    if (!host->online.count)
        host->online = host_id_list(host, host_read(host, CPU_FOLDER "/online"));
    if (!host->online.count) {
        /* A container may hide sysfs. */
        long count = host->live ? sysconf(_SC_NPROCESSORS_ONLN) : 1;
        for (int cpu = 0; cpu < count; cpu++)
            id_list_add(&host->online, &host->arena, cpu);
    }
    return &host->online;
}

void host_refresh(struct host *host)
{
    VECTOR_EACH (file, &host->files)
        if (!file->text || strstr(file->path, "/sys/devices/system/") == file->path)
            host_forget(host, file->path);
    host->online = (id_list){0};
    host->has_nodes = false;
    host_refresh_pmus(host);
}

bool host_has_new_cpus(struct host *host)
{
    /* Each interval asks, and most machines have had every possible CPU online from the start. */
    const char *possible = host_read(host, CPU_FOLDER "/possible");
    const char *online = host_read(host, CPU_FOLDER "/online");
    return !(possible && online && strcmp(possible, online) == 0) &&
           host_lists_more(host, host_online_cpus(host), CPU_FOLDER "/online");
}

static int node_of(struct host *host, int cpu)
{
    if (!host->has_nodes) {
        host->has_nodes = true;
        host->nodes = host_id_list(host, host_read(host, NODE_FOLDER "/online"));
        host->node_cpus.count = 0;
        VECTOR_EACH (node, &host->nodes) {
            id_list cpus =
                host_id_list(host, host_read(host, NODE_FOLDER "/node%d/cpulist", *node));
            if (!VECTOR_PUSH(&host->arena, &host->node_cpus, cpus))
                break;
        }
    }
    for (size_t i = 0; i < host->node_cpus.count; i++)
        if (id_list_has(&host->node_cpus.items[i], cpu))
            return host->nodes.items[i];
    return 0;
}

struct cpu_place host_cpu_place(struct host *host, int cpu)
{
    int socket =
        host_number(host_read(host, CPU_FOLDER "/cpu%d/topology/physical_package_id", cpu), 0);
    const char *siblings = host_read(host, CPU_FOLDER "/cpu%d/topology/thread_siblings_list", cpu);
    uint64_t core;
    if (!siblings || !text_to_unsigned((struct text){siblings, strcspn(siblings, ",-")}, &core))
        core = (uint64_t)cpu;
    /* Firmware that does not know the socket says -1. */
    return (struct cpu_place){
        .socket = socket < 0 ? 0 : socket, .node = node_of(host, cpu), .core = (int)core};
}

bool host_smt_active(struct host *host)
{
    return host_number(host_read(host, CPU_FOLDER "/smt/active"), 0) > 0;
}

bool host_watchdog_active(struct host *host)
{
    return host_number(host_read(host, "/proc/sys/kernel/nmi_watchdog"), 0) > 0;
}
