#include "compare/comparison.h"

#include "engines/sim/setup.h"
#include "event/event.h"

#include <math.h>

/* In percent. Repeating a run does not show what a longer name or environment would change. */
static const double least_marked_change = 0.1;

/* A scheduler or an allocator can move a count by a few events, and do so in every run alike. */
static const double least_marked_events = 10;

static int add_gate(struct comparison *comparison, struct text text, tally_error *error)
{
    /* An event's name may hold an equals sign of its own. */
    const char *equals = memrchr(text.start, '=', text.length);
    size_t name_length = equals ? (size_t)(equals - text.start) : 0;
    struct text name = text_trim((struct text){text.start, name_length});
    struct gate gate = {.name = arena_copy(comparison->arena, name.start, name.length)};
    if (name.length) {
        struct text limit = text_trim((struct text){equals + 1, text.length - name_length - 1});
        text_take_suffix(&limit, "%");
        if (text_to_double(limit, &gate.percent) && gate.percent >= 0) {
            VECTOR_PUSH(comparison->arena, &comparison->gates, gate);
            return 0;
        }
    }
    return FAIL(error, EINVAL,
                "cannot read --fail-over '%.*s'; give a figure and a percentage of 0 or more, as "
                "in instructions=2 or " WALL_TIME "=7.5",
                TEXT_ARGUMENT(text));
}

int comparison_add_gates(struct comparison *comparison, const char *text, tally_error *error)
{
    for (struct text rest = text_of(text), gate; event_list_next(&rest, &gate);)
        if (add_gate(comparison, gate, error))
            return -1;
    return 0;
}

static bool is_simulated(const struct side *side)
{
    VECTOR_EACH (figure, &side->figures)
        if (figure->status == TALLY_SIMULATED)
            return true;
    return side->simulated != NULL;
}

int comparison_check(const struct comparison *comparison, tally_error *error)
{
    const struct side *first = comparison->sides.items;
    VECTOR_EACH (side, &comparison->sides) {
        bool simulated = is_simulated(side);
        if (simulated != is_simulated(first))
            return FAIL(error, EINVAL,
                        "'%s' is simulated and '%s' is counted, and the two are never compared; "
                        "use --sim for both or for neither",
                        (simulated ? side : first)->name, (simulated ? first : side)->name);
        if (side->simulated && first->simulated && strcmp(side->simulated, first->simulated) != 0)
            return FAIL(error, EINVAL, "'%s' was simulated with %s and '%s' with %s; %s",
                        first->name, first->simulated, side->name, side->simulated,
                        sim_setup_remedy(first->simulated, side->simulated));
    }
    return 0;
}

static const char *find_obstacle(const struct figure *baseline, const struct figure *candidate)
{
    if (!baseline && !candidate)
        return "neither side has a figure of that name";
    if (!baseline || !candidate)
        return baseline ? "only the baseline has it" : "the baseline does not have it";
    if (baseline->status == TALLY_UNAVAILABLE || candidate->status == TALLY_UNAVAILABLE)
        return (baseline->status == TALLY_UNAVAILABLE ? baseline : candidate)->failure.reason;
    if (baseline->misses_work || candidate->misses_work)
        return baseline->misses_work ? "part of the baseline's work could not be measured"
                                     : "part of the candidate's work could not be measured";
    if ((baseline->status == TALLY_SIMULATED) != (candidate->status == TALLY_SIMULATED))
        return "simulated and counted numbers are never compared";
    if (baseline->status != TALLY_SIMULATED && baseline->privilege != candidate->privilege &&
        baseline->privilege != PRIVILEGE_IGNORED && candidate->privilege != PRIVILEGE_IGNORED)
        return "the sides counted different privilege levels; count both with :u";
    if (strcmp(baseline->unit, candidate->unit) != 0)
        return "the sides have it in different units; save both with tally stat";
    return NULL;
}

static enum better direction_of(const struct pairing *pairing)
{
    enum better better = pairing->baseline->better;
    return better != BETTER_UNKNOWN ? better : pairing->candidate->better;
}

/* The mark that the figure's own samples earn. */
static enum mark own_mark(const struct pairing *pairing)
{
    if (pairing->obstacle || !pairing->change.is_real ||
        fabs(pairing->change.percent) < least_marked_change)
        return MARK_NONE;
    double difference = pairing->candidate->samples.mean - pairing->baseline->samples.mean;
    if (pairing->baseline->counts_events && fabs(difference) < least_marked_events)
        return MARK_NONE;
    if (direction_of(pairing) == BETTER_UNKNOWN)
        return MARK_DIFFERENT;
    return (difference > 0) == (direction_of(pairing) == BETTER_HIGHER) ? MARK_BETTER : MARK_WORSE;
}

static struct pairing pair_samples(const struct comparison *comparison,
                                   const struct side *candidate, const char *name)
{
    const struct figure *before = side_find(comparison->sides.items, name);
    const struct figure *after = side_find(candidate, name);
    const struct figure *either = before ? before : after;
    struct pairing pairing = {.name = either ? either->name : name,
                              .unit = either ? either->unit : "",
                              .is_metric = either && either->is_metric,
                              .baseline = before,
                              .candidate = after,
                              .obstacle = find_obstacle(before, after)};
    if (before && after)
        pairing.formula = before->formula ? before->formula : after->formula;
    if (before && after && !pairing.obstacle)
        pairing.change = change_between(
            &before->samples, &after->samples,
            (struct sampling){before->status == TALLY_SIMULATED, comparison->ends_when_tight});
    pairing.mark = own_mark(&pairing);
    return pairing;
}

/*
 * A ratio improves when its divisor grows, though the program does more work. So a metric is better
 * only if one of its counts fell and none grew, and worse only if one grew.
 */
static bool counts_agree(const struct comparison *comparison, const struct side *candidate,
                         const struct pairing *metric)
{
    const char *region = metric->name + figure_base_name(metric->name).length;
    struct arena scratch = {0};
    bool fell = false;
    bool grew = false;
    char *rest = arena_string(&scratch, metric->formula);
    for (const char *word; (word = strsep(&rest, " (),"));) {
        const char *name = strcmp(word, METRIC_DURATION) == 0 ? WALL_TIME : word;
        struct pairing input =
            pair_samples(comparison, candidate, arena_format(&scratch, "%s%s", name, region));
        fell |= input.mark == MARK_BETTER && !input.is_metric;
        grew |= input.mark == MARK_WORSE && !input.is_metric;
    }
    arena_free(&scratch);
    return metric->mark == MARK_BETTER ? fell && !grew : grew;
}

struct pairing comparison_pair(const struct comparison *comparison, const struct side *candidate,
                               const char *name)
{
    struct pairing pairing = pair_samples(comparison, candidate, name);
    if (pairing.mark != MARK_NONE && pairing.is_metric &&
        !counts_agree(comparison, candidate, &pairing))
        pairing.mark = MARK_DIFFERENT;
    return pairing;
}

pairing_list comparison_pair_all(const struct comparison *comparison, const struct side *candidate)
{
    const struct side *baseline = comparison->sides.items;
    pairing_list pairings = {0};
    VECTOR_EACH (figure, &baseline->figures)
        VECTOR_PUSH(comparison->arena, &pairings,
                    comparison_pair(comparison, candidate, figure->name));
    VECTOR_EACH (figure, &candidate->figures)
        if (!side_find(baseline, figure->name))
            VECTOR_PUSH(comparison->arena, &pairings,
                        comparison_pair(comparison, candidate, figure->name));
    return pairings;
}

const char *mark_name(enum mark mark)
{
    static const char *const names[] = {NULL, "different", "better", "worse"};
    return names[mark];
}

static struct ruling gate_rule(const struct gate *gate, const struct pairing *pairing)
{
    if (pairing->obstacle)
        return (struct ruling){VERDICT_UNDECIDED, .reason = pairing->obstacle};
    if (direction_of(pairing) == BETTER_UNKNOWN)
        return (struct ruling){VERDICT_UNDECIDED,
                               .reason = "neither higher nor lower is known to be better; gate on "
                                         "one of its events instead"};
    if (pairing->baseline->is_unbounded || pairing->candidate->is_unbounded)
        return (struct ruling){
            VERDICT_UNDECIDED,
            .reason =
                "it is an estimate of unknown error; count fewer events at once, or for longer"};
    const struct change *change = &pairing->change;
    bool lower_is_better = direction_of(pairing) == BETTER_LOWER;
    double least_harm = lower_is_better ? change->low : -change->high;
    double most_harm = lower_is_better ? change->high : -change->low;
    /* The machine adds no noise to a simulation, so a gate can do without an interval. */
    if (pairing->baseline->status == TALLY_SIMULATED && pairing->baseline->samples.count < 2 &&
        pairing->candidate->samples.count < 2)
        return (struct ruling){
            (lower_is_better ? change->percent : -change->percent) > gate->percent ? VERDICT_FAILED
                                                                                   : VERDICT_PASSED,
            .reason = "judged by one run of each, whose spread is unknown"};
    if (least_harm > gate->percent)
        return (struct ruling){.verdict = VERDICT_FAILED};
    if (most_harm <= gate->percent)
        return (struct ruling){.verdict = VERDICT_PASSED};
    if (isinf(most_harm) &&
        (pairing->baseline->samples.count < 2 || pairing->candidate->samples.count < 2))
        return (struct ruling){VERDICT_UNDECIDED,
                               .reason = "one value does not tell its noise; use several runs, "
                                         "as from tally stat -r 10"};
    return (struct ruling){VERDICT_UNDECIDED, .needs_samples = true,
                           .reason = "the interval spans the limit; allow more runs (--budget, or "
                                     "-r), raise the limit, or gate on instructions with --sim"};
}

struct ruling comparison_rule(const struct comparison *comparison, const struct side *candidate,
                              const struct gate *gate)
{
    struct pairing pairing = comparison_pair(comparison, candidate, gate->name);
    return gate_rule(gate, &pairing);
}

enum verdict comparison_verdict(const struct comparison *comparison)
{
    enum verdict worst = VERDICT_PASSED;
    CANDIDATES_EACH(candidate, comparison)
    {
        VECTOR_EACH (gate, &comparison->gates) {
            enum verdict verdict = comparison_rule(comparison, candidate, gate).verdict;
            worst = verdict > worst ? verdict : worst;
        }
    }
    return worst;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"passed", "undecided", "failed"};
    return names[verdict];
}

static bool is_noted_by_all(const struct comparison *comparison, const char *note)
{
    VECTOR_EACH (side, &comparison->sides)
        if (!string_list_has(&side->notes, note))
            return false;
    return true;
}

string_list comparison_notes(const struct comparison *comparison)
{
    struct arena *arena = comparison->arena;
    const struct side *first = comparison->sides.items;
    string_list notes = {0};
    VECTOR_EACH (side, &comparison->sides) {
        if (side->cpu && first->cpu && !text_is(text_of(side->cpu), first->cpu))
            VECTOR_PUSH(arena, &notes,
                        arena_format(arena,
                                     "different CPUs: '%s' is from %s and '%s' from %s, which "
                                     "alone changes counts and times",
                                     first->name, first->cpu, side->name, side->cpu));
        VECTOR_EACH (note, &side->notes)
            if (!is_noted_by_all(comparison, *note))
                VECTOR_PUSH(arena, &notes, arena_format(arena, "'%s': %s", side->name, *note));
            else if (side == first)
                VECTOR_PUSH(arena, &notes, *note);
    }
    return notes;
}
