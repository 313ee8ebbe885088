#include "compare/show.h"

#include "support/table.h"
#include "write/json.h"

#include <math.h>

enum {
    COMPARISON_FORMAT = 1
};

/* A change and its bounds, which have no value where they are infinite or were not computed. */
static struct value percent_value(const struct pairing *pairing, double percent)
{
    return pairing->obstacle || !isfinite(percent) ? value_unavailable(TALLY_CAUSE_UNDEFINED, NULL)
                                                   : value_number(percent, TALLY_COUNTED);
}

static json_t *percent_json(const struct pairing *pairing, double percent)
{
    return percent_value(pairing, percent).status == TALLY_UNAVAILABLE ? json_null()
                                                                       : json_real(percent);
}

static json_t *figure_json(const struct figure *figure)
{
    json_t *object = json_object();
    struct value value = figure_value(figure);
    value_to_json(&value, object);
    if (value_known(&value))
        json_object_set_new(object, "samples", json_integer((json_int_t)figure->samples.count));
    return object;
}

static json_t *pairing_json(const struct pairing *pairing)
{
    const struct change *change = &pairing->change;
    return json_pack(
        "{so so so so so so so so so}", "name", json_text(pairing->name), "unit",
        json_text(pairing->unit), "baseline", figure_json(pairing->baseline), "candidate",
        figure_json(pairing->candidate), "change", percent_json(pairing, change->percent), "low",
        percent_json(pairing, change->low), "high", percent_json(pairing, change->high), "mark",
        json_text(mark_name(pairing->mark)), "reason", json_text(pairing->obstacle));
}

static json_t *side_json(const struct side *side)
{
    return json_pack("{so sI so so}", "name", json_text(side->name), "runs", (json_int_t)side->runs,
                     "cpu", json_text(side->cpu), "simulated", json_text(side->simulated));
}

static json_t *candidate_json(const struct comparison *comparison, const struct side *candidate)
{
    json_t *figures = json_array();
    pairing_list pairings = comparison_pair_all(comparison, candidate);
    VECTOR_EACH (pairing, &pairings)
        json_array_append_new(figures, pairing_json(pairing));
    json_t *gates = json_array();
    VECTOR_EACH (gate, &comparison->gates) {
        struct ruling ruling = comparison_rule(comparison, candidate, gate);
        json_array_append_new(gates,
                              json_pack("{so sf ss so}", "name", json_text(gate->name), "limit",
                                        gate->percent, "verdict", verdict_name(ruling.verdict),
                                        "reason", json_text(ruling.reason)));
    }
    json_t *object = side_json(candidate);
    json_object_set_new(object, "figures", figures);
    json_object_set_new(object, "gates", gates);
    return object;
}

void show_json(const struct comparison *comparison, struct output *output)
{
    json_t *candidates = json_array();
    CANDIDATES_EACH(candidate, comparison)
    json_array_append_new(candidates, candidate_json(comparison, candidate));
    string_list notes = comparison_notes(comparison);
    const char *verdict =
        comparison->gates.count ? verdict_name(comparison_verdict(comparison)) : NULL;
    output_json(output,
                json_pack("{si so so so so}", "format", COMPARISON_FORMAT, "baseline",
                          side_json(comparison->sides.items), "candidates", candidates, "verdict",
                          json_text(verdict), "notes", json_strings(&notes)),
                false);
}

static void add_csv_row(struct table *table, const struct comparison *comparison,
                        const struct side *candidate, const struct pairing *pairing)
{
    const struct value numbers[] = {
        figure_value(pairing->baseline), figure_value(pairing->candidate),
        percent_value(pairing, pairing->change.percent),
        percent_value(pairing, pairing->change.low), percent_value(pairing, pairing->change.high)};
    table_text(table, STYLE_PLAIN, comparison->sides.items->name);
    table_text(table, STYLE_PLAIN, candidate->name);
    table_text(table, STYLE_PLAIN, pairing->name);
    table_text(table, STYLE_PLAIN, pairing->unit);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        table_value(table, STYLE_PLAIN, &numbers[i]);
    table_text(table, STYLE_PLAIN, mark_name(pairing->mark));
    table_text(
        table, STYLE_PLAIN,
        status_name(numbers[0].status > numbers[1].status ? numbers[0].status : numbers[1].status));
    table_text(table, STYLE_PLAIN, pairing->obstacle);
}

void show_csv(const struct comparison *comparison, struct output *output)
{
    static const char *const titles[] = {
        "baseline", "candidate", "name", "unit", "baseline_value", "candidate_value",
        "change",   "low",       "high", "mark", "status",         "reason"};
    struct table table = {.arena = comparison->arena};
    table_columns(&table, titles, COUNT_OF(titles), ALIGN_LEFT);
    CANDIDATES_EACH(candidate, comparison)
    {
        pairing_list pairings = comparison_pair_all(comparison, candidate);
        VECTOR_EACH (pairing, &pairings)
            add_csv_row(&table, comparison, candidate, pairing);
    }
    table_write(&table, output);
}
