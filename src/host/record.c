/* Asks the host every question, then writes down the files that answered. */
#include "host/state.h"

static void visit_cpuid(struct host *host)
{
    /* Identity, features, clock rates, the hypervisor, and the leaves that describe Intel's and
     * AMD's counters. */
    static const uint32_t leaves[][2] = {
        {0, 0},    {1, 0},          {7, 0},          {7, 1},          {0xa, 0},
        {0x15, 0}, {0x16, 0},       {0x1a, 0},       {0x23, 0},       {0x23, 1},
        {0x23, 3}, {0x40000000, 0}, {0x80000001, 0}, {0x80000022, 0},
    };
    uint32_t registers[4];
    for (size_t i = 0; i < COUNT_OF(leaves); i++)
        host_cpuid(host, leaves[i][0], leaves[i][1], registers);
}

static void visit_pmu(struct host *host, const struct pmu *pmu)
{
    static const char *const folders[] = {"caps", "events", "format"};
    host_read(host, PMU_FOLDER "/%s/type", pmu->name);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        string_list names = host_pmu_files(host, pmu, folders[i]);
        VECTOR_EACH (name, &names)
            host_pmu_file(host, pmu, folders[i], text_of(*name));
    }
}

static void visit(struct host *host)
{
    visit_cpuid(host);
    id_list cpus = *host_online_cpus(host);
    VECTOR_EACH (cpu, &cpus) {
        host_cpu_id(host, *cpu);
        host_cpu_place(host, *cpu);
        host_read(host, CPU_FOLDER "/cpu%d/topology/core_siblings_list", *cpu);
        host_read(host, CPU_FOLDER "/cpu%d/topology/die_cpus_list", *cpu);
    }
    host_smt_active(host);
    host_watchdog_active(host);
    host_access(host);
    host_read(host, "/proc/sys/kernel/perf_user_access");
    pmu_list pmus = host_pmus(host);
    VECTOR_EACH (pmu, &pmus)
        visit_pmu(host, *pmu);
}

static void write_file(const struct host_file *file, struct buffer *recording)
{
    bool is_status = strcmp(file->path, STATUS_FILE) == 0;
    struct text rest = text_of(file->text), line;
    while (text_split(&rest, '\n', &line)) {
        struct text field = line;
        if (!is_status || text_take_prefix(&field, "CapEff:") ||
            text_take_prefix(&field, "Seccomp:"))
            buffer_format(recording, "%s:%.*s\n", file->path, TEXT_ARGUMENT(line));
    }
}

void host_record(struct host *host, struct buffer *recording)
{
    visit(host);
    VECTOR_EACH (file, &host->files)
        if (file->text && !strchr(file->path, ':'))
            write_file(file, recording);
}
