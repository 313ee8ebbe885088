/*
 * What Linux's x86 drivers refuse, for the machine recorded in $TALLY_HOST. The guest test
 * pmu/double.sh holds these rules against the drivers themselves.
 */
#ifndef DOUBLES_DRIVER_H
#define DOUBLES_DRIVER_H

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PMU_FOLDER "/sys/bus/event_source/devices/"

enum {
    SLOTS = 0x400,
    FIRST_SHARE = 0x8000,
    LAST_SHARE = 0x8700,
    SELECTOR_FLAGS = 0x7fa40000, /* edge, any, inv and cmask */
    MOST_FACTS = 4096
};

/* What the members of a group have asked of the hardware so far. */
struct group_load {
    long members, type, general;
    unsigned fixed;
    bool led_by_slots;
};

/* The recording's lines about PMUs, each cut in two at its colon. */
static char *facts[MOST_FACTS];
static size_t fact_count;

__attribute__((constructor)) static void read_facts(void)
{
    const char *path = getenv("TALLY_HOST");
    FILE *file = path ? fopen(path, "re") : NULL;
    char line[512];
    while (file && fact_count < MOST_FACTS && fgets(line, sizeof line, file)) {
        if (!strchr(line, ':') || !(strstr(line, PMU_FOLDER) || strstr(line, "driver/")))
            continue;
        facts[fact_count] = strdup(line);
        *strchr(facts[fact_count++], ':') = 0;
    }
    if (file)
        fclose(file);
}

/* The text of FOLDER PMU/FILE, or NULL. A later line replaces an earlier one. */
static const char *fact(const char *folder, const char *pmu, const char *file)
{
    char path[256];
    snprintf(path, sizeof path, "%s%s/%s", folder, pmu, file);
    for (size_t i = fact_count; i--;)
        if (strcmp(facts[i], path) == 0)
            return facts[i] + strlen(path) + 1;
    return NULL;
}

static long number_in(const char *text, long fallback)
{
    return text ? strtol(text, NULL, 10) : fallback;
}

static bool is_generic(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static long type_of(const struct perf_event_attr *attr)
{
    if (!is_generic(attr))
        return attr->type;
    return attr->config >> 32 ? (long)(attr->config >> 32) : PERF_TYPE_RAW;
}

struct pmu_name {
    char text[64]; /* empty if the host has no such PMU */
};

static struct pmu_name pmu_of(const struct perf_event_attr *attr)
{
    struct pmu_name name;
    for (size_t i = 0; i < fact_count; i++)
        if (strstr(facts[i], "/type") && sscanf(facts[i], PMU_FOLDER "%63[^/]", name.text) == 1 &&
            number_in(fact(PMU_FOLDER, name.text, "type"), -1) == type_of(attr))
            return name;
    return (struct pmu_name){""};
}

static bool list_has(const char *list, long cpu)
{
    for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        long first = strtol(list, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (first <= cpu && cpu <= last)
            return true;
    }
    return false;
}

static bool is_topdown(const struct perf_event_attr *attr, const char *pmu, long first, long last)
{
    long event = (long)(attr->config & 0xffff);
    return !is_generic(attr) && !(event & 0xff) && first <= event && event <= last &&
           fact(PMU_FOLDER, pmu, "events/slots");
}

/* The bit of the fixed counter that can count it, or 0. Only Intel's PMUs have a name in caps. */
static unsigned fixed_counter(const struct perf_event_attr *attr, const char *pmu)
{
    static const unsigned generic[] = {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
                                       PERF_COUNT_HW_REF_CPU_CYCLES, PERF_COUNT_HW_MAX};
    static const unsigned raw[] = {0xc0, 0x3c, 0x300, SLOTS};
    if (attr->type == PERF_TYPE_HW_CACHE || !fact(PMU_FOLDER, pmu, "caps/pmu_name"))
        return 0;
    for (unsigned i = 0; i < sizeof raw / sizeof *raw; i++)
        if ((unsigned)attr->config == (is_generic(attr) ? generic : raw)[i])
            return 1U << i;
    return 0;
}

static void add_to_load(struct group_load *load, const struct perf_event_attr *attr)
{
    struct pmu_name pmu = pmu_of(attr);
    unsigned fixed = fixed_counter(attr, pmu.text) & ~load->fixed;
    if (!load->members++)
        load->led_by_slots = is_topdown(attr, pmu.text, SLOTS, SLOTS);
    if (strncmp(pmu.text, "cpu", 3) != 0 && !fact(PMU_FOLDER, pmu.text, "cpumask"))
        return; /* software events join any group */
    load->type = type_of(attr);
    load->fixed |= fixed;
    load->general += !fixed && !is_topdown(attr, pmu.text, FIRST_SHARE, LAST_SHARE);
}

static int core_refusal(const struct perf_event_attr *attr, const char *pmu, int cpu,
                        const struct group_load *leader)
{
    const char *cpus = fact(PMU_FOLDER, pmu, "cpus");
    if (cpus && cpu >= 0 && !list_has(cpus, cpu))
        return ENOENT;
    if ((long)attr->precise_ip > number_in(fact(PMU_FOLDER, pmu, "caps/max_precise"), 0))
        return EOPNOTSUPP;
    if (attr->precise_ip && !attr->sample_period)
        return EINVAL;
    char event[32];
    snprintf(event, sizeof event, "%u.%#x", attr->type, (unsigned)attr->config);
    if (fact("driver/", pmu, event))
        return (int)number_in(fact("driver/", pmu, event), 0);

    bool is_share = is_topdown(attr, pmu, FIRST_SHARE, LAST_SHARE);
    if ((is_share || is_topdown(attr, pmu, SLOTS, SLOTS)) && attr->config & SELECTOR_FLAGS)
        return EINVAL;
    if (is_share && (attr->sample_period || !leader || !leader->led_by_slots))
        return EINVAL;
    if (cpus && *cpus == '\n')
        return ENOMEM; /* a hybrid's PMU with no CPU online */
    struct group_load load = leader ? *leader : (struct group_load){0};
    add_to_load(&load, attr);
    return load.general > number_in(fact("driver/", pmu, "general"), 64) ? EINVAL : 0;
}

/* An errno, or 0. `leader` is NULL for the first of a group. */
static int driver_refusal(const struct perf_event_attr *attr, int cpu,
                          const struct group_load *leader)
{
    if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT)
        return 0;
    struct pmu_name pmu = pmu_of(attr);
    bool is_core = strncmp(pmu.text, "cpu", 3) == 0;
    bool is_uncore = fact(PMU_FOLDER, pmu.text, "cpumask");
    if (!*pmu.text)
        return ENOENT;
    int refusal = is_core ? core_refusal(attr, pmu.text, cpu, leader) : 0;
    if (refusal)
        return refusal;
    if (!is_core && (attr->exclude_kernel || attr->exclude_user || (is_uncore && cpu < 0)))
        return EINVAL;
    if (is_uncore && attr->sample_period)
        return EINVAL;
    if (strcmp(pmu.text, "power") == 0 && !fact(PMU_FOLDER, "power", "events/energy-pkg"))
        return EINVAL; /* in a VM, the PMU is there with no event */
    bool mixed = leader && leader->type && leader->type != type_of(attr);
    return mixed && (is_core || is_uncore) ? EINVAL : 0;
}

#endif
