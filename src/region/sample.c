/* How a thread reads its counters, and what it does when they stop being exact. */
#include "region/guard.h"
#include "region/process.h"
#include "region/thread.h"
#include "region/ticks.h"

#include <limits.h>
#include <sys/resource.h>

/* The last quarter of the descriptors is left to the program. */
static int descriptor_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur > INT_MAX
               ? INT_MAX
               : (int)(limit.rlim_cur / 4 * 3);
}

/* A record holds either exact counts or counts with times. */
static void enter_mode(struct region_thread *thread, enum thread_mode mode, int failure)
{
    thread_recheck_records(thread, mode != thread->mode && mode != THREAD_BLIND);
    thread->mode = mode;
    thread->failure = failure;
    if (!thread->is_calibrating)
        thread->costs = calibrate(thread);
}

void sample_open(struct region_thread *thread)
{
    struct thread_counters *counters = thread->counters;
    /* A child that is forked meanwhile must learn of every descriptor. */
    process_lock();
    thread_counters_close(counters, true);
    int code = thread_counters_open(counters, true, descriptor_limit(), NULL);
    code = code ? code : thread_counters_run(counters, NO_INDEX);
    if (code)
        thread_counters_close(counters, true);
    process_unlock();
    if (code) {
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
 * A call that is open took no times as it began. No time had been missed by then, and the time on
 * the clock bounds the rest.
 */
static void infer_start_times(size_t sum_count, struct sample *start, const struct sample *now)
{
    double elapsed = (double)(now->counts[sum_count] - start->counts[sum_count]) * 1e9 /
                     (double)ticks_per_second();
    for (size_t i = 0; i < sum_count; i++) {
        const struct reading *reading = &now->readings[i];
        double enabled = (double)reading->enabled - elapsed;
        uint64_t time = enabled < 0                          ? 0
                        : enabled > (double)reading->running ? reading->running
                                                             : (uint64_t)enabled;
        start->readings[i] = (struct reading){0, time, time};
    }
}

/* Adapts the calls that began before `now` to counters that take times, or that were lost. */
static void adapt_open_calls(struct region_thread *thread, const struct sample *now, int failure)
{
    for (uint32_t number = 0; number < thread->capacity; number++) {
        struct thread_region *region = thread->known[number];
        struct sample *start;
        for (size_t i = 0; region && (start = calls_start(region, i)) && start != now; i++) {
            if (failure)
                region->failure = failure;
            else
                infer_start_times(thread->sum_count, start, now);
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
    adapt_open_calls(thread, sample, 0);
    enter_mode(thread, THREAD_TIMES, 0);
    code = read_with_times(thread, &thread->after_change);
    for (size_t i = 0; i <= thread->sum_count; i++)
        discount(thread, i, thread->after_change.counts[i] - sample->counts[i]);
    return code;
}

/* A daemon closes every descriptor. Only the calls that are open then are lost. */
static int open_again(struct region_thread *thread, struct sample *sample)
{
    adapt_open_calls(thread, sample, EBADF);
    sample_open(thread);
    return read_with_times(thread, sample);
}

static __attribute__((noinline)) void change_mode(struct region_thread *thread,
                                                  struct sample *sample, int code)
{
    struct guard guard = guard_enter();
    if (!code)
        code = start_taking_times(thread, sample);
    if (code == EBADF && !thread->is_calibrating)
        code = open_again(thread, sample);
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
