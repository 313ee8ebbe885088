/* The engine: programs one thread's counters, and never one that is not its own. */
#ifndef BACKEND_MSR_COUNTERS_H
#define BACKEND_MSR_COUNTERS_H

#include "backend/msr/setting.h"
#include "backend/msr/threads.h"

struct counters {
    struct thread_set *set;
    struct msr_thread *thread;
    setting_list settings;
};

/*
 * Notes the registers' values and writes nothing. EBUSY means that someone else uses one;
 * `culprit` is then its placement.
 */
int counters_claim(const struct counters *counters, size_t *culprit, tally_error *error);

/* Runs the phases, unless someone has enabled one of the counters since. */
int counters_program(const struct counters *counters, unsigned phases, tally_error *error);
/* Fails with EBUSY if the controls no longer hold what was written. */
int counters_verify(const struct counters *counters, tally_error *error);
/* Stops those that are still its own, and fails as counters_verify does. */
int counters_stop(const struct counters *counters, tally_error *error);

int counter_read(const struct counters *counters, const struct counter_setting *setting,
                 uint64_t *value, tally_error *error);
/* Fails with ERANGE if the counter would not hold that very value. */
int counter_write(const struct counters *counters, const struct counter_setting *setting,
                  uint64_t value, tally_error *error);

#endif
