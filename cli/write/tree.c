#include "write/tree.h"

#include "support/table.h"

#include <math.h>

enum {
    BAR_WIDTH = 25,
    DEEPEST_LEVEL = 16
};

/* Below this share of the slots, a loss is not worth calling a bottleneck. */
static const double NOTABLE_PERCENT = 10;
/* Counts from different time slices disagree by a few points. */
static const double PLAUSIBLE_GAP = 10;

struct tree {
    const struct metric *metrics;
    const struct metric_outcome *outcomes;
    size_t count;
    const struct metric *first; /* on a hybrid CPU, each core type has a tree of its own */
    size_t *parents;            /* NO_INDEX at the top */
    size_t bottleneck;
    struct table table;
};

/* Later core types' metrics are named PMU/NAME. */
static struct text core_type_of(const struct metric *metric)
{
    const char *slash = strchr(metric->name, '/');
    return (struct text){metric->name, slash ? (size_t)(slash - metric->name) : 0};
}

static bool share_tree(const struct metric *left, const struct metric *right)
{
    return left->level && right->level && text_same_name(core_type_of(left), core_type_of(right));
}

static bool is_shown(const struct tree *tree, size_t node)
{
    return share_tree(&tree->metrics[node], tree->first) &&
           value_known(&tree->outcomes[node].value);
}

static double share_of(const struct tree *tree, size_t node)
{
    return tree->outcomes[node].value.number;
}

/* A node whose parent is not shown stands at the top. */
static size_t find_parent(const struct tree *tree, size_t node)
{
    const struct metric *child = &tree->metrics[node];
    for (size_t i = 0; child->parent && i < tree->count; i++)
        if (is_shown(tree, i) && tree->metrics[i].level < child->level &&
            text_is(text_of(tree->metrics[i].name), child->parent))
            return i;
    return NO_INDEX;
}

static size_t largest_child(const struct tree *tree, size_t parent, bool losses_only)
{
    size_t largest = NO_INDEX;
    for (size_t i = 0; i < tree->count; i++) {
        if (!is_shown(tree, i) || tree->parents[i] != parent ||
            (losses_only && tree->metrics[i].better == BETTER_HIGHER))
            continue;
        if (largest == NO_INDEX || share_of(tree, i) > share_of(tree, largest))
            largest = i;
    }
    return largest;
}

/* The largest loss, followed down while a child explains a good part of it. */
static size_t find_bottleneck(const struct tree *tree)
{
    size_t node = largest_child(tree, NO_INDEX, true);
    if (node == NO_INDEX || share_of(tree, node) < NOTABLE_PERCENT)
        node = largest_child(tree, NO_INDEX, false);
    if (node == NO_INDEX || share_of(tree, node) < NOTABLE_PERCENT)
        return NO_INDEX;
    for (size_t child; (child = largest_child(tree, node, false)) != NO_INDEX; node = child)
        if (share_of(tree, child) < share_of(tree, node) / 3)
            break;
    return node;
}

static const char *bar(struct arena *arena, double percent)
{
    double clamped = percent < 0 ? 0 : percent > 100 ? 100 : percent;
    struct buffer text = {.arena = arena};
    for (int left = (int)(clamped * BAR_WIDTH * 8 / 100); left > 0; left -= 8)
        buffer_add(&text, bar_piece(left));
    return buffer_string(&text);
}

static void add_node(struct tree *tree, size_t node, const char *branch)
{
    const struct metric *metric = &tree->metrics[node];
    double share = share_of(tree, node);
    bool marked = node == tree->bottleneck;
    bool good = metric->better == BETTER_HIGHER;
    enum style style = marked && !good ? STYLE_BAD : marked ? STYLE_BOLD : STYLE_PLAIN;
    table_cell(&tree->table, style, "%s%s", branch, metric->name);
    table_cell(&tree->table, style, "%s%.1f %s",
               tree->outcomes[node].value.status == TALLY_ESTIMATED ? "~" : "", share,
               metric->unit ? metric->unit : "");
    table_text(&tree->table,
               good     ? STYLE_GOOD
               : marked ? STYLE_BAD
                        : STYLE_ACCENT,
               bar(tree->table.arena, share));
    bool impossible = share < -PLAUSIBLE_GAP / 2 || share > 100 + PLAUSIBLE_GAP / 2;
    table_text(&tree->table, impossible ? STYLE_WARNING : style,
               impossible ? "impossible share"
               : !marked  ? ""
               : good     ? "<- largest"
                          : "<- bottleneck");
}

static void add_children(struct tree *tree, size_t parent, const char *trunk, int depth)
{
    size_t last = NO_INDEX;
    for (size_t i = 0; i < tree->count; i++)
        if (is_shown(tree, i) && tree->parents[i] == parent)
            last = i;
    struct arena *arena = tree->table.arena;
    for (size_t i = 0; last != NO_INDEX && i <= last && depth < DEEPEST_LEVEL; i++) {
        if (!is_shown(tree, i) || tree->parents[i] != parent)
            continue;
        add_node(tree, i, depth ? arena_format(arena, "%s%s", trunk, i == last ? "└ " : "├ ") : "");
        add_children(tree, i,
                     depth ? arena_format(arena, "%s%s", trunk, i == last ? "  " : "│ ") : "",
                     depth + 1);
    }
}

static void write_verdict(const struct tree *tree, struct output *output)
{
    if (tree->bottleneck == NO_INDEX)
        return;
    size_t advised = tree->bottleneck;
    while (!tree->metrics[advised].advice && tree->parents[advised] != NO_INDEX)
        advised = tree->parents[advised];
    const struct metric *metric =
        &tree->metrics[tree->metrics[advised].advice ? advised : tree->bottleneck];
    const char *advice = metric->advice ? metric->advice : metric->description;
    if (!advice)
        return;
    output_paragraph(output, STYLE_BOLD, "%s: %s", metric->name, advice);
    output_gap(output);
}

/* Only a whole first level must add up. */
static void check_sum(const struct tree *tree, struct output *output)
{
    const size_t whole_level = 4;
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < tree->count; i++)
        if (is_shown(tree, i) && tree->metrics[i].level == 1) {
            sum += share_of(tree, i);
            count++;
        }
    if (count >= whole_level && count < 2 * whole_level && fabs(sum - 100) > PLAUSIBLE_GAP)
        output_paragraph(
            output, STYLE_WARNING,
            "These shares add up to %.0f%%, so do not trust them: the counts come from "
            "different phases of the work, or from another CPU.",
            sum);
}

static void write_tree(struct tree tree, struct output *output)
{
    for (size_t i = 0; i < tree.count; i++)
        tree.parents[i] = find_parent(&tree, i);
    tree.bottleneck = find_bottleneck(&tree);

    table_column(&tree.table, "Top-down", ALIGN_LEFT);
    table_column(&tree.table, "Share", ALIGN_RIGHT);
    table_column(&tree.table, "", ALIGN_LEFT);
    table_column(&tree.table, "", ALIGN_LEFT);
    add_children(&tree, NO_INDEX, "", 0);
    if (!tree.table.cells.count)
        return;
    if (tree.first->pmu_name)
        output_paragraph(output, STYLE_DIM, "While on %s:", tree.first->pmu_name);
    table_write(&tree.table, output);
    output_gap(output);
    check_sum(&tree, output);
    write_verdict(&tree, output);
}

static bool starts_tree(const struct metric *metrics, size_t node)
{
    for (size_t i = 0; i < node; i++)
        if (share_tree(&metrics[i], &metrics[node]))
            return false;
    return metrics[node].level;
}

static void write_failed_check(const struct metric *metric, const struct value *value,
                               struct output *output)
{
    if (metric->tolerance == 0 || !value_known(value) ||
        fabs(value->number - 100) <= metric->tolerance)
        return;
    output_paragraph(output, STYLE_WARNING, "%s is %.0f%%, not 100%%. %s", metric->name,
                     value->number, metric->advice ? metric->advice : "");
    output_gap(output);
}

void tree_write(struct output *output, struct arena *scratch, const struct result *result)
{
    struct tree tree = {.metrics = result->metrics.metrics.items,
                        .outcomes = result->total->metrics,
                        .count = result->metrics.metrics.count,
                        .parents = ARENA_NEW(scratch, size_t, result->metrics.metrics.count),
                        .table = {.arena = scratch, .no_header = true}};
    for (size_t i = 0; i < tree.count; i++) {
        tree.first = &tree.metrics[i];
        if (starts_tree(tree.metrics, i))
            write_tree(tree, output);
    }
    for (size_t i = 0; i < tree.count; i++)
        write_failed_check(&tree.metrics[i], &tree.outcomes[i].value, output);
}
