/* The markers. Their quick path takes the same instructions whatever the counts are. */
#include "region/guard.h"
#include "region/process.h"
#include "region/simulator.h"
#include "region/thread.h"
#include "region/ticks.h"

#define NOINLINE __attribute__((noinline))

/* The stack pointer of the function that holds the marker. */
#define CALLERS_FRAME ((uintptr_t)__builtin_dwarf_cfa())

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

ALWAYS_INLINE void end_call(struct region_thread *thread, struct region_record *record,
                            const struct sample *begun, enum detour route)
{
    const uint64_t *start = begun->counts, *now = thread->now.counts;
    const struct marker_cost *costs = thread->costs;
    size_t sums = thread->sum_count;
    struct marker_count inside = markers_since(thread, begun);
    double share = 1 / (double)(int64_t)++record->outermost_calls;
    if (UNLIKELY(thread->mode == THREAD_TIMES))
        add_timed_call(thread, begun, record, route, share);
    else
        for (size_t i = 0; i < sums; i++)
            add_call(&record->totals[i],
                     less_cost(now[i] - start[i], cost_of(&costs[i], route, inside)), share);
    record->ticks += less_cost(now[sums] - start[sums], cost_of(&costs[sums], route, inside));
    record->last_tick = now[sums] + thread->tick_base;
    record->calls++;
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

ALWAYS_INLINE void begin_call(struct region_thread *thread, struct thread_region *region,
                              uintptr_t frame)
{
    region->is_idle = false;
    region->frame = frame;
    region->end_limit = frame | region->any_frame;
    region->record->begins++;
    thread->markers.begins++;
    region->start.markers = thread->markers;
    take_sample(thread, &region->start);
}

static bool is_in_a_region(const struct region_thread *thread)
{
    return thread->markers.begins > thread->markers.ends - thread->stray_ends;
}

static void push_latest(struct region_thread *thread, struct thread_region *region)
{
    struct guard guard = guard_enter();
    calls_push_latest(thread, region);
    guard_leave(guard);
}

static struct thread_region *find_for_begin(struct region_thread *thread, tally_site *site)
{
    if (!is_in_a_region(thread))
        return thread_find(thread, site);
    enum detour detour = detour_of(site);
    take_sample(thread, &thread->now);
    struct thread_region *region = thread_find(thread, site);
    if (region && !region->is_idle)
        push_latest(thread, region);
    take_sample(thread, &thread->spare);
    sample_discount(thread, &thread->now, &thread->spare, detour, MARKER_BEGIN);
    /* That sample may have changed the mode. */
    return region && !region->record ? thread_find(thread, site) : region;
}

static NOINLINE void begin_by_detour(struct region_thread *thread, tally_site *site,
                                     uintptr_t frame)
{
    struct thread_region *region = find_for_begin(thread, site);
    if (region)
        begin_call(thread, region, frame);
}

/* The start of the call that ends in this frame, or NULL if none is open. */
static const struct sample *take_call(struct region_thread *thread, struct thread_region *region,
                                      uintptr_t frame)
{
    if (frame <= region->end_limit) {
        region_set_idle(region);
        return &region->start;
    }
    if (!region->is_idle)
        push_latest(thread, region);
    if (region->earlier.depth)
        return calls_pop(thread, region, frame);
    if (region->parents_calls)
        region->parents_calls--;
    else
        region->record->unmatched_ends++;
    return NULL;
}

static NOINLINE void end_by_detour(struct region_thread *thread, tally_site *site, uintptr_t frame)
{
    enum detour detour = detour_of(site);
    struct thread_region *region = thread_find(thread, site);
    const struct sample *start = region ? take_call(thread, region, frame) : NULL;
    if (start)
        end_call(thread, region->record, start, detour);
    else
        thread->stray_ends++;
    thread->markers.ends++;
    if (!is_in_a_region(thread))
        return;
    take_sample(thread, &thread->spare);
    sample_discount(thread, &thread->now, &thread->spare, detour, MARKER_END);
}

static void begin(tally_site *site, uintptr_t frame);
static void end(tally_site *site, uintptr_t frame);

static NOINLINE void begin_without_thread(tally_site *site, uintptr_t frame)
{
    if (!thread_is_simulated && threads_enter()) {
        begin(site, frame);
    } else if (thread_is_simulated) {
        const char *kept =
            simulator_region_begin(site->name, region_number(site) == SITE_BY_NAME, frame);
        /* The name of a scope need not last until its end. */
        if (region_number(site) == TALLY_SITE_COMPUTED_)
            site->name = kept;
    }
}

static NOINLINE void end_without_thread(tally_site *site, uintptr_t frame)
{
    if (!thread_is_simulated && threads_enter())
        end(site, frame);
    else if (thread_is_simulated)
        simulator_region_end(site->name, region_number(site) == SITE_BY_NAME, frame);
}

/* NULL until the thread is set up in this very process. */
ALWAYS_INLINE struct region_thread *own_thread(void)
{
    return (struct region_thread *)((uintptr_t)current_thread &
                                    __atomic_load_n(&fork_mask.bits, __ATOMIC_RELAXED));
}

static NOINLINE void begin(tally_site *site, uintptr_t frame)
{
    struct region_thread *thread = own_thread();
    if (UNLIKELY(!thread)) {
        begin_without_thread(site, frame);
        return;
    }
    struct thread_region *region = ready_region(thread, site);
    if (UNLIKELY(!region->is_idle))
        begin_by_detour(thread, site, frame);
    else
        begin_call(thread, region, frame);
}

static NOINLINE void end(tally_site *site, uintptr_t frame)
{
    struct region_thread *thread = own_thread();
    if (UNLIKELY(!thread)) {
        end_without_thread(site, frame);
        return;
    }
    take_sample(thread, &thread->now);
    struct thread_region *region = ready_region(thread, site);
    if (UNLIKELY(frame > region->end_limit)) {
        end_by_detour(thread, site, frame);
        return;
    }
    region_set_idle(region);
    end_call(thread, region->record, &region->start, DETOUR_FIRST_USE);
    thread->markers.ends++;
}

void tally_site_mark(tally_site *site, int is_end)
{
    if (is_end)
        end(site, CALLERS_FRAME);
    else
        begin(site, CALLERS_FRAME);
}

void tally_region_begin(const char *name)
{
    if (TALLY_WANTED_())
        begin(&(tally_site){name, SITE_BY_NAME}, CALLERS_FRAME);
}

void tally_region_end(const char *name)
{
    if (TALLY_WANTED_())
        end(&(tally_site){name, SITE_BY_NAME}, CALLERS_FRAME);
}
