#include "compare/side.h"

#include <math.h>

static struct figure *figure_like(struct side *side, struct figure model)
{
    side->figure_index.ignore_case = true;
    struct map_entry *entry =
        map_add(&side->figure_index, side->arena, model.name, strlen(model.name));
    if (entry->index == NO_INDEX) {
        entry->index = side->figures.count;
        model.name = entry->key;
        model.unit = arena_string(side->arena, model.unit ? model.unit : "");
        VECTOR_PUSH(side->arena, &side->figures, model);
    }
    return &side->figures.items[entry->index];
}

/* `spread` stands for the runs behind a mean, where the result no longer has them; or NULL. */
static void add_sample(struct side *side, struct figure model, struct value value,
                       const struct statistics *spread)
{
    struct figure *figure = figure_like(side, model);
    if (!value_known(&value) && !figure->failure.reason)
        figure->failure = value_unavailable(
            value.cause,
            arena_string(side->arena, value.reason ? value.reason : "it was not counted"));
    if (value.status == TALLY_ESTIMATED &&
        (figure->status != TALLY_ESTIMATED || value.coverage < figure->least_coverage))
        figure->least_coverage = value.coverage;
    if (value.status > figure->status)
        figure->status = value.status;
    if (spread && spread->count > 1)
        statistics_merge(&figure->samples, spread);
    else if (value_known(&value))
        statistics_add(&figure->samples, value.number);
}

/* In the result's arena. */
static const char *name_in(const struct result *result, const struct result_row *row,
                           const char *name)
{
    if (!key_has(&row->key, BY_REGION))
        return name;
    return arena_format(result->arena, "%s@%s", name, result->labels.items[row->key.at[BY_REGION]]);
}

/* An event that a result lists twice is still one sample. */
static void add_counts(struct side *side, const struct result *result, const struct result_row *row,
                       bool is_mean)
{
    for (size_t i = 0; i < result->events.count; i++) {
        const struct result_event *event = &result->events.items[i];
        if (result_find_event(result, event->name) == i)
            add_sample(side,
                       (struct figure){name_in(result, row, event->name), event->unit,
                                       .better = BETTER_LOWER, .privilege = event->privilege},
                       row->counts[i], is_mean && row->spread ? &row->spread[i] : NULL);
    }
}

static void add_row(struct side *side, const struct result *result, const struct result_row *row,
                    bool is_mean)
{
    /* A program that counts its own regions has no total. */
    if (!result_row_has_counts(result, row))
        return;
    add_counts(side, result, row, is_mean);
    for (size_t i = 0; i < result->metrics.metrics.count; i++) {
        const struct metric *metric = &result->metrics.metrics.items[i];
        if (result_find_event(result, metric->name) == NO_INDEX)
            add_sample(side,
                       (struct figure){name_in(result, row, metric->name), metric->unit,
                                       .better = metric->better},
                       row->metrics[i].value, NULL);
    }
}

static void add_resource(struct side *side, const char *name, const char *unit, double amount)
{
    if (amount > 0)
        add_sample(side, (struct figure){name, unit, .better = BETTER_LOWER},
                   value_number(amount, TALLY_COUNTED), NULL);
}

/* A result has only its regions' sums over all runs, so their means are one sample. */
static void add_regions(struct side *side, struct result *result, uint64_t runs)
{
    VECTOR_EACH (item, &result->rows) {
        struct result_row *row = *item;
        if (row->key.dimensions != key_of(BY_REGION, 0).dimensions)
            continue;
        row->seconds /= (double)runs;
        for (size_t i = 0; i < result->events.count; i++)
            row->counts[i].number /= (double)runs;
        result_evaluate_row(result, row);
        if (!result->simulated)
            add_sample(
                side,
                (struct figure){name_in(result, row, WALL_TIME), "ms", .better = BETTER_LOWER},
                value_number(row->seconds * 1000, TALLY_COUNTED), NULL);
        add_sample(side, (struct figure){name_in(result, row, CALLS), .better = BETTER_LOWER},
                   value_number((double)row->calls / (double)runs,
                                result->simulated ? TALLY_SIMULATED : TALLY_COUNTED),
                   NULL);
        add_row(side, result, row, false);
    }
}

static void keep_notes(struct side *side, const struct result *result)
{
    /* Later runs say the same things about other processes. */
    if (!side->notes.count)
        VECTOR_EACH (note, &result->notes)
            VECTOR_PUSH(side->arena, &side->notes, arena_string(side->arena, *note));
}

void side_add_result(struct side *side, struct result *result)
{
    result_evaluate(result);
    row_list runs = {0};
    VECTOR_EACH (row, &result->rows)
        if ((*row)->key.dimensions == key_of(BY_RUN, 0).dimensions)
            VECTOR_PUSH(result->arena, &runs, *row);
    bool is_mean = !runs.count && result->elapsed.count > 1;
    if (!runs.count)
        VECTOR_PUSH(result->arena, &runs, result->total);
    if (!side->runs) {
        side->cpu = arena_string(side->arena, result->cpu);
        side->simulated = arena_string(side->arena, result->simulated);
    }
    uint64_t run_count = is_mean ? result->elapsed.count : runs.count;
    side->runs += run_count;
    keep_notes(side, result);

    VECTOR_EACH (run, &runs)
        add_resource(side, WALL_TIME, "ms", (*run)->seconds * 1000);
    VECTOR_EACH (run, &runs)
        add_resource(side, PEAK_MEMORY, "MiB", (double)(*run)->run_peak_bytes / 0x1p20);
    if (!runs.items[0]->run_peak_bytes)
        add_resource(side, PEAK_MEMORY, "MiB", (double)result->peak_memory_bytes / 0x1p20);
    VECTOR_EACH (run, &runs)
        add_row(side, result, *run, is_mean);
    add_regions(side, result, run_count);
}

static const struct figure *find_exactly(const struct side *side, struct text name)
{
    size_t index = map_find(&side->figure_index, name.start, name.length);
    return index == NO_INDEX ? NULL : &side->figures.items[index];
}

struct text figure_base_name(const char *name)
{
    return (struct text){name, strcspn(name, "@")};
}

const struct figure *side_find(const struct side *side, const char *name)
{
    const struct figure *figure = find_exactly(side, text_of(name));
    if (figure)
        return figure;
    struct text base = figure_base_name(name);
    const char *region = name + base.length;
    const char *modifier = text_take_suffix(&base, ":u") ? "" : ":u";
    struct arena scratch = {0};
    figure = find_exactly(
        side, text_of(arena_format(&scratch, "%.*s%s%s", TEXT_ARGUMENT(base), modifier, region)));
    arena_free(&scratch);
    return figure;
}

struct value figure_value(const struct figure *figure)
{
    if (!figure)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED, "it was not measured");
    if (figure->status == TALLY_UNAVAILABLE)
        return figure->failure;
    double mean = figure->samples.mean;
    struct value value = mean >= 0 && mean < 0x1p63 && mean == floor(mean) && !*figure->unit
                             ? value_integer((uint64_t)mean, figure->status)
                             : value_number(mean, figure->status);
    value.coverage = figure->least_coverage;
    return value;
}
