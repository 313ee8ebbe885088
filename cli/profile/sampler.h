/* Opens sampling events, and the rings that they write to. */
#ifndef PROFILE_SAMPLER_H
#define PROFILE_SAMPLER_H

#include "backend/backend.h"
#include "profile/pace.h"
#include "profile/ring.h"
#include "profile/stacks.h"

/* What became of one event. */
struct sampled_event {
    const struct event *event;
    struct amount amount;
    double squared_weights;
    uint64_t lost;      /* samples */
    uint64_t throttled; /* times that the kernel paused sampling */
    struct value count; /* once the recording is over */
};

/* One descriptor. Those of a thread and a CPU follow their tracker. */
struct sampler_source {
    int descriptor;
    size_t event; /* NO_INDEX for a tracker, which reports mappings, forks and names */
};

/* Set the first group of fields and zero the rest. */
struct sampler {
    struct arena *arena;
    struct machine *machine;
    struct pace pace;
    uint32_t stack_bytes;
    id_list cpus;
    bool whole_cpus, start_on_exec;
    VECTOR(struct sampled_event) events;

    struct record_layout layout;
    struct ring *rings;           /* one for each CPU */
    VECTOR(int) ring_descriptors; /* to poll; they never hang up */
    VECTOR(struct sampler_source) sources;
    struct map event_by_id;
    bool kernel_counts_losses;
    uint64_t lost_records; /* other than samples */
    bool may_miss_threads;
};

/* PERF_FORMAT_LOST, which older headers lack. */
#define READ_FORMAT_LOST (1U << 4)

/* Tries the event on `target` and finds its precision. One that cannot sample is refused. */
void sampler_admit(struct sampler *sampler, struct event *event, struct target target);

int sampler_open(struct sampler *sampler, tally_error *error);
/* Replaces the threads to sample, where -1 stands for any. One that has gone is no failure. */
int sampler_follow(struct sampler *sampler, const id_list *threads, tally_error *error);
/* Starting is not needed with start_on_exec. */
void sampler_switch(struct sampler *sampler, bool on);
void sampler_close(struct sampler *sampler);

#endif
