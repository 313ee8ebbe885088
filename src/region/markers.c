/* The markers. Their quick path has no branch that depends on counts, or on recursion. */
#include "region/process.h"
#include "region/simulator.h"
#include "region/thread.h"
#include "region/ticks.h"

#define NOINLINE __attribute__((noinline))

int tally_regions_wanted = 1;

static NOINLINE void sample_with_kernel(struct region_thread *thread, struct sample *sample)
{
    if (thread_counters_count_unpaged(thread->counters, sample->counts))
        sample->counts[thread->sum_count] = ticks_now() - thread->tick_base;
    else
        sample_slowly(thread, sample);
}

static NOINLINE void take_sample(struct region_thread *thread, struct sample *sample)
{
    const struct thread_counters *counters = thread->counters;
    if (UNLIKELY(thread->mode != THREAD_COUNTS) ||
        UNLIKELY(!thread_counters_count_paged(counters, sample->counts)))
        sample_slowly(thread, sample);
    else if (counters->unpaged != counters->groups_end)
        sample_with_kernel(thread, sample);
    else
        sample->counts[thread->sum_count] = ticks_now() - thread->tick_base;
}

/* All ones or all zeros. Compilers would otherwise turn the choices made with it into branches. */
ALWAYS_INLINE uint64_t mask_of(bool condition)
{
    uint64_t mask = -(uint64_t)condition;
    __asm__("" : "+r"(mask));
    return mask;
}

ALWAYS_INLINE uint64_t choose(uint64_t mask, uint64_t chosen, uint64_t other)
{
    return other ^ ((chosen ^ other) & mask);
}

ALWAYS_INLINE void *choose_pointer(uint64_t mask, void *chosen, void *other)
{
    return (void *)(uintptr_t)choose(mask, (uintptr_t)chosen, (uintptr_t)other);
}

ALWAYS_INLINE uint64_t less_cost(uint64_t spent, int64_t cost)
{
    int64_t net = (int64_t)spent - cost;
    return (uint64_t)(net & ~(net >> 63));
}

ALWAYS_INLINE struct marker_count markers_since(const struct region_thread *thread,
                                                const struct sample *start)
{
    return (struct marker_count){thread->markers.begins - start->markers.begins,
                                 thread->markers.ends - start->markers.ends};
}

ALWAYS_INLINE int64_t cost_of(const struct marker_cost *cost, enum detour route,
                              struct marker_count inside)
{
    return cost->own[route] + cost->outer[MARKER_BEGIN] * inside.begins +
           cost->outer[MARKER_END] * inside.ends;
}

ALWAYS_INLINE void add_call(struct region_total *total, uint64_t count, double share)
{
    total->count += count;
    total->minimum = count < total->minimum ? count : total->minimum;
    total->maximum = count > total->maximum ? count : total->maximum;
    double deviation = (double)(int64_t)count - total->mean;
    total->mean += deviation * share;
    total->squared_deviations += deviation * ((double)(int64_t)count - total->mean);
}

/* A sum that was off its counter for part of the call saw only that part of the markers. */
static NOINLINE void add_timed_call(const struct region_thread *thread, const struct sample *start,
                                    struct region_record *record, enum detour route, double share)
{
    struct marker_count inside = markers_since(thread, start);
    for (size_t i = 0; i < thread->sum_count; i++) {
        struct reading span = thread_plan_difference(thread->counters->plan, i, start->readings[i],
                                                     thread->now.readings[i]);
        int64_t cost = cost_of(&thread->costs[i], route, inside);
        if (span.running < span.enabled)
            cost = (int64_t)((double)cost * (double)span.running / (double)span.enabled);
        add_call(&record->totals[i], less_cost(thread->now.counts[i] - start->counts[i], cost),
                 share);
        record->totals[i].enabled += span.enabled;
        record->totals[i].running += span.running;
    }
}

ALWAYS_INLINE void end_call(struct region_thread *thread, struct thread_region *region,
                            enum detour route)
{
    /* The outermost call of a recursion covers the work of the inner ones. */
    uint64_t is_outermost = mask_of(!--region->open_calls);
    struct region_record *record =
        choose_pointer(is_outermost, region->record, thread->spare_record);
    const uint64_t *start = region->start.counts, *now = thread->now.counts;
    const struct marker_cost *costs = thread->costs;
    size_t sums = thread->sum_count;
    struct marker_count inside = markers_since(thread, &region->start);
    double share = 1 / (double)(int64_t)++record->outermost_calls;
    if (UNLIKELY(thread->mode == THREAD_TIMES))
        add_timed_call(thread, &region->start, record, route, share);
    else
        for (size_t i = 0; i < sums; i++)
            add_call(&record->totals[i],
                     less_cost(now[i] - start[i], cost_of(&costs[i], route, inside)), share);
    record->ticks += less_cost(now[sums] - start[sums], cost_of(&costs[sums], route, inside));
    record->last_tick = now[sums] + thread->tick_base;
    record->calls += ++region->ended_calls;
    region->ended_calls &= ~is_outermost;
}

ALWAYS_INLINE uint32_t region_number(const tally_site *site)
{
    return __atomic_load_n(&site->region, __ATOMIC_RELAXED);
}

ALWAYS_INLINE struct thread_region *ready_region(const struct region_thread *thread,
                                                 const tally_site *site)
{
    uint32_t number = region_number(site);
    return thread->ready[number & mask_of(number < thread->capacity)];
}

ALWAYS_INLINE enum detour detour_of(const tally_site *site)
{
    return region_number(site) == SITE_BY_NAME ? DETOUR_BY_NAME : DETOUR_FIRST_USE;
}

ALWAYS_INLINE void begin_call(struct region_thread *thread, struct thread_region *region)
{
    struct sample *sample =
        choose_pointer(mask_of(!region->open_calls), &region->start, &thread->spare);
    region->open_calls++;
    region->record->begins++;
    thread->markers.begins++;
    sample->markers = thread->markers;
    take_sample(thread, sample);
}

static bool is_in_a_region(const struct region_thread *thread)
{
    return thread->markers.begins > thread->markers.ends - thread->stray_ends;
}

static struct thread_region *find_for_begin(struct region_thread *thread, tally_site *site)
{
    if (!is_in_a_region(thread))
        return thread_find(thread, site);
    enum detour detour = detour_of(site);
    take_sample(thread, &thread->now);
    struct thread_region *region = thread_find(thread, site);
    take_sample(thread, &thread->spare);
    sample_discount(thread, &thread->now, &thread->spare, detour, MARKER_BEGIN);
    /* That sample may have changed the mode. */
    return region && !region->record ? thread_find(thread, site) : region;
}

static NOINLINE void begin_by_detour(struct region_thread *thread, tally_site *site)
{
    struct thread_region *region = find_for_begin(thread, site);
    if (region)
        begin_call(thread, region);
}

static void end_without_call(struct region_thread *thread, struct thread_region *region)
{
    thread->stray_ends++;
    if (region && region->parents_calls)
        region->parents_calls--;
    else if (region)
        region->record->unmatched_ends++;
}

static NOINLINE void end_by_detour(struct region_thread *thread, tally_site *site)
{
    enum detour detour = detour_of(site);
    struct thread_region *region = thread_find(thread, site);
    if (region && region->open_calls)
        end_call(thread, region, detour);
    else
        end_without_call(thread, region);
    thread->markers.ends++;
    if (!is_in_a_region(thread))
        return;
    take_sample(thread, &thread->spare);
    sample_discount(thread, &thread->now, &thread->spare, detour, MARKER_END);
}

static void begin(tally_site *site);
static void end(tally_site *site);

static NOINLINE void begin_without_thread(tally_site *site)
{
    if (!threads_are_simulated && threads_enter()) {
        begin(site);
    } else if (threads_are_simulated) {
        const char *kept = simulator_region_begin(site->name, region_number(site) == SITE_BY_NAME);
        /* The name of a scope need not last until its end. */
        if (region_number(site) == TALLY_SITE_COMPUTED_)
            site->name = kept;
    }
}

static NOINLINE void end_without_thread(tally_site *site)
{
    if (!threads_are_simulated && threads_enter())
        end(site);
    else if (threads_are_simulated)
        simulator_region_end(site->name, region_number(site) == SITE_BY_NAME);
}

static NOINLINE void begin(tally_site *site)
{
    struct region_thread *thread = current_thread;
    if (UNLIKELY(!thread)) {
        begin_without_thread(site);
        return;
    }
    struct thread_region *region = ready_region(thread, site);
    if (UNLIKELY(!region))
        begin_by_detour(thread, site);
    else
        begin_call(thread, region);
}

static NOINLINE void end(tally_site *site)
{
    struct region_thread *thread = current_thread;
    if (UNLIKELY(!thread)) {
        end_without_thread(site);
        return;
    }
    take_sample(thread, &thread->now);
    struct thread_region *region = ready_region(thread, site);
    if (UNLIKELY(!region) || UNLIKELY(!region->open_calls)) {
        end_by_detour(thread, site);
        return;
    }
    end_call(thread, region, DETOUR_FIRST_USE);
    thread->markers.ends++;
}

void tally_site_mark(tally_site *site, int is_end)
{
    if (is_end)
        end(site);
    else
        begin(site);
}

void tally_region_begin(const char *name)
{
    if (TALLY_WANTED_())
        begin(&(tally_site){name, SITE_BY_NAME});
}

void tally_region_end(const char *name)
{
    if (TALLY_WANTED_())
        end(&(tally_site){name, SITE_BY_NAME});
}
