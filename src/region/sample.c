/* How a thread reads its counters, and what it does when they stop being exact. */
#include "region/guard.h"
#include "region/thread.h"
#include "region/ticks.h"

#include <sys/resource.h>

/* The last quarter of the descriptors is left to the program. */
static bool crowds_program(const struct thread_counters *counters)
{
    struct rlimit limit;
    return counters->counter_count && !getrlimit(RLIMIT_NOFILE, &limit) &&
           (rlim_t)counters->counters[counters->counter_count - 1].descriptor >=
               limit.rlim_cur / 4 * 3;
}

static void enter_mode(struct region_thread *thread, enum thread_mode mode, int failure)
{
    if (mode != thread->mode || failure != thread->failure)
        thread_drop_records(thread);
    thread->mode = mode;
    thread->failure = failure;
    if (!thread->is_calibrating)
        thread->costs = calibrate(thread);
}

void sample_open(struct region_thread *thread)
{
    struct thread_counters *counters = thread->counters;
    int code = thread_counters_open(counters, true, NULL);
    if (!code)
        code = crowds_program(counters) ? EMFILE : thread_counters_run(counters, NO_INDEX);
    if (code) {
        thread_counters_close(counters, false);
        enter_mode(thread, THREAD_BLIND, code);
        return;
    }
    bool is_quick = thread_counters_counts_quickly(counters) &&
                    thread_counters_count(counters, thread->now.counts);
    enter_mode(thread, is_quick ? THREAD_COUNTS : THREAD_TIMES, 0);
}

/* 0 or an errno value. */
static int read_with_times(struct region_thread *thread, struct sample *sample)
{
    int code =
        thread->mode == THREAD_BLIND ? 0 : thread_counters_read(thread->counters, sample->readings);
    for (size_t i = 0; i < thread->sum_count; i++)
        sample->counts[i] = sample->readings[i].count;
    sample->counts[thread->sum_count] = ticks_now() - thread->tick_base;
    return code;
}

/*
 * Calls that are open took no times as they began. No time had been missed by then, and the time
 * on the clock bounds the rest.
 */
static void infer_start_times(struct region_thread *thread, const struct sample *now)
{
    size_t ticks = thread->sum_count;
    for (uint32_t number = 0; number < thread->capacity; number++) {
        struct thread_region *region = thread->known[number];
        if (!region || !region->open_calls || &region->start == now)
            continue;
        double elapsed = (double)(now->counts[ticks] - region->start.counts[ticks]) * 1e9 /
                         (double)ticks_per_second();
        for (size_t i = 0; i < thread->sum_count; i++) {
            const struct reading *reading = &now->readings[i];
            double start = (double)reading->enabled - elapsed;
            uint64_t time = start < 0                          ? 0
                            : start > (double)reading->running ? reading->running
                                                               : (uint64_t)start;
            region->start.readings[i] = (struct reading){0, time, time};
        }
    }
}

static void discount(struct region_thread *thread, size_t channel, uint64_t amount)
{
    if (channel == thread->sum_count)
        thread->tick_base += amount;
    else
        thread_counters_discount(thread->counters, channel, amount);
}

/* Leaves `sample` as it was before the change, and the counters too. */
static int start_taking_times(struct region_thread *thread, struct sample *sample)
{
    int code = read_with_times(thread, sample);
    if (code)
        return code;
    infer_start_times(thread, sample);
    enter_mode(thread, THREAD_TIMES, 0);
    code = read_with_times(thread, &thread->after_change);
    for (size_t i = 0; i <= thread->sum_count; i++)
        discount(thread, i, thread->after_change.counts[i] - sample->counts[i]);
    return code;
}

static __attribute__((noinline)) void change_mode(struct region_thread *thread,
                                                  struct sample *sample, int code)
{
    struct guard guard = guard_enter();
    if (!code)
        code = start_taking_times(thread, sample);
    if (code)
        enter_mode(thread, THREAD_BLIND, code);
    guard_leave(guard);
}

void sample_slowly(struct region_thread *thread, struct sample *sample)
{
    int code = thread->mode == THREAD_COUNTS ? 0 : read_with_times(thread, sample);
    if (code || thread->mode == THREAD_COUNTS)
        change_mode(thread, sample, code);
}

void sample_discount(struct region_thread *thread, const struct sample *from,
                     const struct sample *to, enum detour detour, enum marker_kind kind)
{
    for (size_t i = 0; i <= thread->sum_count; i++) {
        bool was_off = thread->mode == THREAD_TIMES && i < thread->sum_count &&
                       from->readings[i].running == to->readings[i].running;
        int64_t fixed = was_off ? 0 : thread->costs[i].detour[detour][kind];
        discount(thread, i, to->counts[i] - from->counts[i] + (uint64_t)fixed);
    }
}
