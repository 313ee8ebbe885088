#include "compare/show.h"

#include "result/remarks.h"
#include "support/number.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_DECIMALS = 9
};

/* With enough decimals that a change that is not 0 never looks it. */
static const char *percent_text(struct arena *arena, double percent, double finest)
{
    if (percent == 0)
        return "0%";
    int decimals = fabs(percent) >= 1000 ? 0 : fabs(percent) >= 10 ? 1 : 2;
    while (decimals < MOST_DECIMALS && finest != 0 &&
           fabs(finest) * power_of_ten((unsigned)decimals) < 0.5)
        decimals++;
    return isinf(percent) ? (percent > 0 ? "up from 0" : "down from 0")
                          : arena_format(arena, "%+.*f%%", decimals, percent);
}

static const char *change_text(struct arena *arena, const struct change *change)
{
    return percent_text(arena, change->percent, change->is_real ? change->percent : 0);
}

static const char *interval_text(struct arena *arena, const struct change *change)
{
    if (change->low == change->high)
        return "no spread";
    if (isinf(change->low))
        return "unknown";
    double finest = larger_of(fabs(change->low), fabs(change->high));
    return arena_format(arena, "%s to %s", percent_text(arena, change->low, finest),
                        percent_text(arena, change->high, finest));
}

static const char *letter_of(const struct comparison *comparison, const struct side *side)
{
    return arena_format(comparison->arena, "%c", (int)('A' + (side - comparison->sides.items)));
}

const char *show_ruling(const struct comparison *comparison, const struct side *candidate,
                        const struct gate *gate)
{
    struct arena *arena = comparison->arena;
    struct pairing pairing = comparison_pair(comparison, candidate, gate->name);
    struct ruling ruling = comparison_rule(comparison, candidate, gate);
    struct buffer line = {.arena = arena};
    buffer_format(&line, "gate %s=%g %s", gate->name, gate->percent, verdict_name(ruling.verdict));
    if (comparison->sides.count > 2)
        buffer_format(&line, " for '%s'", candidate->name);
    if (!pairing.obstacle)
        buffer_format(&line, ": %s", change_text(arena, &pairing.change));
    if (!pairing.obstacle && isfinite(change_margin(&pairing.change)))
        buffer_format(&line, " (%s)", interval_text(arena, &pairing.change));
    if (ruling.reason)
        buffer_format(&line, "%s %s", pairing.obstacle ? ":" : ";", ruling.reason);
    return buffer_string(&line);
}

static void show_sides(const struct comparison *comparison, struct output *output)
{
    struct table table = {.arena = comparison->arena, .no_header = output->format == FORMAT_TEXT};
    table_column(&table, "side", ALIGN_LEFT);
    table_column(&table, "runs", ALIGN_RIGHT);
    table_column(&table, "command or file", ALIGN_LEFT);
    VECTOR_EACH (side, &comparison->sides) {
        table_text(&table, STYLE_BOLD, letter_of(comparison, side));
        table_cell(&table, STYLE_DIM, "%" PRIu64 " run%s", side->runs, side->runs == 1 ? "" : "s");
        table_text(&table, STYLE_PLAIN, side->name);
    }
    table_write(&table, output);
    output_gap(output);
}

static void add_row(struct table *table, const struct pairing *pairing)
{
    static const enum style styles[] = {
        [MARK_DIFFERENT] = STYLE_BOLD, [MARK_BETTER] = STYLE_GOOD, [MARK_WORSE] = STYLE_BAD};
    enum style style = styles[pairing->mark];
    table_text(table, STYLE_PLAIN, pairing->name);
    table_quantity(table, STYLE_PLAIN, figure_value(pairing->baseline), pairing->unit);
    table_quantity(table, STYLE_PLAIN, figure_value(pairing->candidate), pairing->unit);
    table_text(table, STYLE_DIM, unit_for_people(pairing->unit));
    table_text(table, style, pairing->obstacle ? "" : change_text(table->arena, &pairing->change));
    table_text(table, STYLE_DIM,
               pairing->obstacle ? "" : interval_text(table->arena, &pairing->change));
    table_text(table, style, mark_name(pairing->mark));
}

static bool has_both_values(const struct pairing *pairing)
{
    return figure_value(pairing->baseline).status != TALLY_UNAVAILABLE &&
           figure_value(pairing->candidate).status != TALLY_UNAVAILABLE;
}

static void show_figures(const struct comparison *comparison, const struct side *candidate,
                         const pairing_list *pairings, struct output *output)
{
    struct table table = {.arena = comparison->arena};
    table_column(&table, "figure", ALIGN_LEFT);
    table_column(&table, "A", ALIGN_RIGHT);
    table_column(&table, letter_of(comparison, candidate), ALIGN_RIGHT);
    table_column(&table, "", ALIGN_LEFT);
    table_column(&table, "change", ALIGN_RIGHT);
    table_column(&table, "95% interval", ALIGN_RIGHT);
    table_column(&table, "", ALIGN_LEFT);
    VECTOR_EACH (pairing, pairings)
        if (has_both_values(pairing))
            add_row(&table, pairing);
    table_write(&table, output);
    if (table.cells.count)
        output_gap(output);
}

static void show_gates(const struct comparison *comparison, struct output *output)
{
    static const enum style styles[] = {[VERDICT_PASSED] = STYLE_GOOD,
                                        [VERDICT_UNDECIDED] = STYLE_WARNING,
                                        [VERDICT_FAILED] = STYLE_BAD};
    CANDIDATES_EACH(candidate, comparison)
    VECTOR_EACH (gate, &comparison->gates)
        output_paragraph(output, styles[comparison_rule(comparison, candidate, gate).verdict], "%s",
                         show_ruling(comparison, candidate, gate));
}

void show_for_people(const struct comparison *comparison, struct output *output)
{
    struct arena *arena = comparison->arena;
    remark_list left_out = {0};
    struct map seen = {0};
    show_sides(comparison, output);
    CANDIDATES_EACH(candidate, comparison)
    {
        pairing_list pairings = comparison_pair_all(comparison, candidate);
        show_figures(comparison, candidate, &pairings, output);
        VECTOR_EACH (pairing, &pairings)
            if (pairing->obstacle &&
                map_find(&seen, pairing->name, strlen(pairing->name)) == NO_INDEX) {
                map_add(&seen, arena, pairing->name, strlen(pairing->name))->index = 0;
                remarks_add(&left_out, arena, pairing->name, pairing->obstacle);
            }
    }
    const char *caches = comparison->sides.items->simulated;
    if (caches)
        output_paragraph(output, STYLE_DIM, "All figures are simulated (%s).", caches);
    VECTOR_EACH (shared, &left_out)
        output_paragraph(output, STYLE_DIM, "Not compared: %s (%s).",
                         remark_names(shared, arena, NAMES_PER_REASON), shared->remark);
    string_list notes = comparison_notes(comparison);
    VECTOR_EACH (note, &notes)
        output_paragraph(output, STYLE_WARNING, "Note: %s%s", *note,
                         text_take_suffix(&(struct text){*note, strlen(*note)}, ".") ? "" : ".");
    show_gates(comparison, output);
}
