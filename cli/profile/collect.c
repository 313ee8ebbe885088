#include "profile/collect.h"

#include <unistd.h>

/* An event and the tracker that it is compared with are not switched on at one instant. */
#define FULL_COVERAGE 0.999

struct collection {
    struct sampler *sampler;
    struct stacks *stacks;
};

static void count_for_event(struct collection *collection, size_t event,
                            const struct ring_record *record)
{
    struct sampler *sampler = collection->sampler;
    struct sampled_event *sampled = &sampler->events.items[event];
    if (record->kind == RECORD_SAMPLE) {
        uint64_t weight = sampler->layout.has_period ? record->sample.period : sampler->pace.amount;
        amount_add(&sampled->amount, (struct amount){1, weight});
        sampled->squared_weights += (double)weight * (double)weight;
        stacks_add_sample(collection->stacks, record, (uint32_t)event, weight);
    } else if (record->kind == RECORD_THROTTLE) {
        sampled->throttled++;
    } else if (record->kind == RECORD_LOST_SAMPLES ||
               (record->kind == RECORD_LOST && !sampler->kernel_counts_losses)) {
        sampled->lost += record->lost;
    }
}

static void handle_record(void *context, const struct ring_record *record)
{
    struct collection *collection = context;
    size_t event =
        map_find(&collection->sampler->event_by_id, &record->event_id, sizeof record->event_id);
    /* This record names whichever event wrote next, not the one that lost. */
    if (event == NO_INDEX && record->kind == RECORD_LOST)
        event = 0;
    if (event != NO_INDEX)
        count_for_event(collection, event, record);
    processes_update(&collection->stacks->processes, record);
}

void collect_samples(struct sampler *sampler, struct stacks *stacks)
{
    struct collection collection = {sampler, stacks};
    sampler->lost_records += rings_drain(sampler->rings, sampler->cpus.count, &sampler->layout,
                                         handle_record, &collection);
}

struct source_totals {
    uint64_t count, enabled, running, lost;
};

static struct source_totals read_source(const struct sampler_source *source)
{
    struct source_totals totals = {0};
    return read(source->descriptor, &totals, sizeof totals) > 0 ? totals
                                                                : (struct source_totals){0};
}

static struct value count_of(const struct sampled_event *sampled, struct source_totals sum)
{
    if (sum.running == 0 && sum.enabled > 0)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED, "it never got a counter");
    struct value count = value_integer(sum.count, TALLY_COUNTED);
    if ((double)sum.running < FULL_COVERAGE * (double)sum.enabled) {
        double coverage = (double)sum.running / (double)sum.enabled;
        count = value_number((double)sum.count / coverage, TALLY_ESTIMATED);
        count.coverage = coverage;
    }
    if (sampled->throttled) /* the counter stands still meanwhile */
        count.status = TALLY_ESTIMATED;
    value_scale(&count, sampled->event->parts.items[0].scale);
    return count;
}

void collect_totals(struct sampler *sampler)
{
    struct source_totals *sums =
        ARENA_NEW(sampler->arena, struct source_totals, sampler->events.count);
    struct source_totals tracker = {0};
    VECTOR_EACH (source, &sampler->sources) {
        struct source_totals totals = read_source(source);
        if (source->event == NO_INDEX) {
            tracker = totals;
            sampler->lost_records += totals.lost;
            continue;
        }
        struct sampled_event *sampled = &sampler->events.items[source->event];
        struct source_totals *sum = &sums[source->event];
        sampled->lost += totals.lost;
        sum->count += totals.count;
        sum->running += totals.running;
        /* A task's event is enabled even while the task runs on another CPU. The tracker never
         * waits for a counter, so it ran for as long as this event could have. */
        sum->enabled += sampled->event->parts.items[0].kind != PMU_CORE ? totals.running
                        : sampler->whole_cpus                           ? totals.enabled
                                                                        : tracker.running;
    }
    for (size_t i = 0; i < sampler->events.count; i++) {
        struct sampled_event *sampled = &sampler->events.items[i];
        sampled->count = count_of(sampled, sums[i]);
        if (sampler->may_miss_threads && value_known(&sampled->count))
            sampled->count.status = TALLY_ESTIMATED;
    }
}
