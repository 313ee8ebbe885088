/* How busy each CPU is, from /proc/stat, which needs no counters and no permission. */
#ifndef TOP_LOAD_H
#define TOP_LOAD_H

#include "base/id_list.h"
#include "base/value.h"

struct cpu_ticks {
    uint64_t busy, all;
};

struct load_sample {
    struct arena arena;
    id_list cpus;
    VECTOR(struct cpu_ticks) ticks; /* in the same order */
};

/* A zeroed struct is ready. */
struct load {
    struct load_sample earlier, later;
};

void load_sample(struct load *load);
/* Whether a CPU came or went between the last two samples. */
bool load_cpus_changed(const struct load *load);
/* Adds a CPU's ticks between the last two samples. False if either lacks it. */
bool load_add_ticks(const struct load *load, int cpu, struct cpu_ticks *sum);
void load_close(struct load *load);

#endif
