#include "profile/analysis.h"

#include "base/clock.h"
#include "profile/summary.h"

#include <inttypes.h>
#include <math.h>

#define WELL_SAMPLED 0.8 /* of the counted events */

enum {
    FEWEST_SAMPLES_TO_JUDGE = 20
};

static const struct sampled_event *sampled_for(const struct profile *profile, size_t event)
{
    size_t index = profile->sampled_of_event.items[event];
    return index == NO_INDEX ? NULL : &profile->sampler.events.items[index];
}

static struct value unsampled(const struct event *event)
{
    return event->parts.count ? value_unavailable(TALLY_CAUSE_NOT_COUNTED, "no metric needed it")
                              : value_unavailable(event->cause, event->reason);
}

/* The samples' weight in the event's unit, with the time without a counter made up for. */
static double estimate(const struct sampled_event *sampled, double weight)
{
    double coverage = sampled->count.coverage > 0 ? sampled->count.coverage : 1;
    return weight * sampled->event->parts.items[0].scale / coverage;
}

static void add_totals(struct profile *profile)
{
    struct result *result = &profile->result;
    const struct selection *selection = &profile->selection;
    result->backend = "perf";
    result->constants = selection->constants;
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct event *event = &selection->events.items[i];
        result_add_event(result, (struct result_event){.name = event->name,
                                                       .unit = event->unit,
                                                       .resolved = event->resolved,
                                                       .privilege = event->privilege,
                                                       .implied = i >= selection->asked_count});
    }
    result_set_metrics(result, &selection->metrics, selection->event_of_input.items);
    struct result_row *total = result_row(result, (struct result_key){0});
    total->seconds = profile->seconds;
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct sampled_event *sampled = sampled_for(profile, i);
        total->counts[i] = sampled ? sampled->count : unsampled(&selection->events.items[i]);
    }
    result_evaluate(result);
}

/* The bounds treat samples as a Poisson count, so no samples still leave room for a few. */
static struct value count_in_function(const struct profile *profile, size_t event, size_t function)
{
    const struct sampled_event *sampled = sampled_for(profile, event);
    if (!sampled)
        return unsampled(&profile->selection.events.items[event]);
    if (sampled->amount.samples == 0)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED, "the event had no samples at all");
    const struct summary *summary = &profile->summaries[profile->sampled_of_event.items[event]];
    size_t rank = summary->rank_of_function[function];
    struct amount self =
        rank == NO_INDEX ? (struct amount){0} : summary->functions.items[rank].self;
    struct amount typical = self.samples ? self : sampled->amount;
    double each = estimate(sampled, (double)typical.weight / (double)typical.samples);
    double root = sqrt((double)self.samples);
    struct value value = value_number(estimate(sampled, (double)self.weight), TALLY_ESTIMATED);
    value.has_bounds = true;
    value.low = each * pow(fmax(root - Z_95 / 2, 0), 2);
    value.high = each * pow(sqrt((double)self.samples + 1) + Z_95 / 2, 2);
    return value;
}

static void add_function_metrics(struct profile *profile, size_t function)
{
    struct result_row *row = result_loose_row(&profile->result, (struct result_key){0});
    for (size_t i = 0; i < profile->selection.events.count; i++)
        row->counts[i] = count_in_function(profile, i, function);
    result_evaluate_row(&profile->result, row);
    VECTOR_PUSH(profile->arena, &profile->metrics,
                (struct function_metrics){&profile->functions.all.items[function], row});
}

/* The hottest function of each event first, then the second of each, and so on. */
static void add_metrics(struct profile *profile)
{
    bool *added = ARENA_NEW(profile->arena, bool, profile->functions.all.count);
    for (size_t rank = 0; rank < profile->functions.all.count; rank++) {
        for (size_t event = 0; event < profile->sampler.events.count; event++) {
            const struct summary *summary = &profile->summaries[event];
            if (rank >= summary->functions.count)
                continue;
            const struct function_share *share = &summary->functions.items[rank];
            if (share->self.samples && !added[share->function])
                add_function_metrics(profile, share->function);
            added[share->function] |= share->self.samples > 0;
        }
    }
}

/* What the samples should add up to, or 0 if that is unknown. A clock counts more than it samples
 * when it leaves out the kernel or idle time, so the command's own usage stands in. */
static double expected_total(const struct profile *profile, const struct sampled_event *sampled)
{
    const struct event_part *part = sampled->event->parts.items;
    if (!event_is_clock(sampled->event))
        return sampled->count.number;
    double seconds = (part->exclude_user ? 0 : profile->result.user_seconds) +
                     (part->exclude_kernel ? 0 : profile->result.system_seconds);
    bool counts_more = profile->sampler.whole_cpus || part->exclude_kernel || part->exclude_user;
    return fmax(seconds * (double)NANOSECONDS_PER_SECOND, counts_more ? 0 : sampled->count.number);
}

/* Each task starts a period of its own, so many short ones can escape sampling altogether. */
static bool note_unsampled_share(struct profile *profile, const struct sampled_event *sampled)
{
    struct amount amount = sampled->amount;
    double seen = estimate(sampled, (double)amount.weight);
    double expected = expected_total(profile, sampled);
    double period = amount.samples ? seen / (double)amount.samples
                                   : estimate(sampled, (double)profile->sampler.pace.amount);
    if (!value_known(&sampled->count) || sampled->lost || sampled->throttled ||
        seen >= WELL_SAMPLED * expected || expected < FEWEST_SAMPLES_TO_JUDGE * period)
        return false;
    result_note(&profile->result,
                "The samples stand for only %.0f%% of the %s: a thread that ends within one period "
                "is missed. Sample more often with --every, or use -a.",
                100 * seen / expected, sampled->event->name);
    return true;
}

static void note_gaps(struct profile *profile, const struct sampled_event *sampled)
{
    struct result *result = &profile->result;
    const char *name = sampled->event->name;
    if (!note_unsampled_share(profile, sampled) && sampled->amount.samples == 0 && !sampled->lost)
        result_note(result, "No samples of %s: %s.", name,
                    !value_known(&sampled->count) ? sampled->count.reason
                    : sampled->count.number > 0   ? "run for longer, or sample more often with "
                                                    "--every"
                                                  : "it never happened");
    if (sampled->lost)
        result_note(result,
                    "%" PRIu64 " samples of %s were lost, so shares may be biased. Sample less "
                    "often with --every, or copy less with --stack.",
                    sampled->lost, name);
    if (sampled->throttled)
        result_note(result,
                    "The kernel paused the sampling of %s %" PRIu64 " times, so the busiest code "
                    "is under-counted. Sample less often with --every.",
                    name, sampled->throttled);
}

static void withdraw_totals(struct profile *profile, const char *hidden)
{
    const char *reason = arena_format(
        profile->arena,
        "the kernel hides %s, which is setuid or has file capabilities; sample its CPUs with -a",
        hidden);
    VECTOR_EACH (sampled, &profile->sampler.events) {
        sampled->count = value_unavailable(TALLY_CAUSE_NOT_COUNTED, reason);
        if (sampled->amount.samples)
            result_note(&profile->result, "Samples are missing: %s.", reason);
    }
}

void analysis_run(struct profile *profile)
{
    size_t event_count = profile->sampler.events.count;
    if (profile->stacks.processes.hidden)
        withdraw_totals(profile, profile->stacks.processes.hidden);
    functions_name(&profile->functions, &profile->stacks, profile->with_lines);
    profile->summaries = ARENA_NEW(profile->arena, struct summary, event_count);
    for (size_t i = 0; i < event_count; i++) {
        profile->summaries[i] = summary_of(profile, i);
        note_gaps(profile, &profile->sampler.events.items[i]);
    }
    if (profile->sampler.lost_records)
        result_note(&profile->result,
                    "%" PRIu64 " records of mappings and processes were lost, so some functions "
                    "may be unknown.",
                    profile->sampler.lost_records);
    VECTOR_EACH (note, &profile->functions.notes)
        result_note(&profile->result, "%s", *note);
    add_totals(profile);
    if (profile->selection.metrics.metrics.count)
        add_metrics(profile);
}
