#include "profile/summary.h"

#include <stdlib.h>

static const struct location *frame_of(const struct profile *profile, const struct stack *stack,
                                       size_t depth)
{
    return &profile->stacks.locations.items[stack->locations[depth]];
}

static int heavier_first(struct amount left, struct amount right)
{
    return (left.weight < right.weight) - (left.weight > right.weight);
}

static int by_self_then_total(const void *left_pointer, const void *right_pointer)
{
    const struct function_share *left = left_pointer;
    const struct function_share *right = right_pointer;
    int order = heavier_first(left->self, right->self);
    return order ? order : heavier_first(left->total, right->total);
}

static int by_self(const void *left, const void *right)
{
    return heavier_first(((const struct line_share *)left)->self,
                         ((const struct line_share *)right)->self);
}

static void sum_functions(struct profile *profile, size_t event, struct summary *summary)
{
    struct arena scratch = {0};
    size_t count = profile->functions.all.count;
    struct function_share *shares = ARENA_NEW(&scratch, struct function_share, count);
    /* A function that recurses adds a stack to its total only once. */
    const struct stack **last_stack = ARENA_NEW(&scratch, const struct stack *, count);
    VECTOR_EACH (stack, &profile->stacks.all) {
        if (stack->event != event)
            continue;
        summary->incomplete_stacks += stack->is_whole ? 0 : stack->amount.samples;
        amount_add(&shares[frame_of(profile, stack, 0)->function].self, stack->amount);
        for (size_t depth = 0; depth < stack->depth; depth++) {
            size_t function = frame_of(profile, stack, depth)->function;
            if (last_stack[function] != stack)
                amount_add(&shares[function].total, stack->amount);
            last_stack[function] = stack;
        }
    }
    for (size_t i = 0; i < count; i++) {
        shares[i].function = i;
        if (shares[i].total.samples)
            VECTOR_PUSH(profile->arena, &summary->functions, shares[i]);
    }
    arena_free(&scratch);
}

static void rank_functions(struct profile *profile, struct summary *summary)
{
    if (summary->functions.count)
        qsort(summary->functions.items, summary->functions.count, sizeof(struct function_share),
              by_self_then_total);
    summary->rank_of_function = ARENA_NEW(profile->arena, size_t, profile->functions.all.count);
    for (size_t i = 0; i < profile->functions.all.count; i++)
        summary->rank_of_function[i] = NO_INDEX;
    for (size_t rank = 0; rank < summary->functions.count; rank++)
        summary->rank_of_function[summary->functions.items[rank].function] = rank;
}

static void sum_lines(struct profile *profile, size_t event, struct summary *summary)
{
    struct arena scratch = {0};
    struct map by_line = {0};
    VECTOR_RESERVE(profile->arena, &summary->lines, profile->stacks.all.count);
    VECTOR_EACH (stack, &profile->stacks.all) {
        if (stack->event != event)
            continue;
        const struct location *location = frame_of(profile, stack, 0);
        const char *key = arena_format(&scratch, "%u %d %s", location->function, location->line,
                                       location->file ? location->file : "");
        struct map_entry *entry = map_add(&by_line, &scratch, key, strlen(key));
        if (entry->index == NO_INDEX) {
            entry->index = summary->lines.count;
            VECTOR_PUSH(profile->arena, &summary->lines, (struct line_share){location, {0}});
        }
        amount_add(&summary->lines.items[entry->index].self, stack->amount);
    }
    if (summary->lines.count)
        qsort(summary->lines.items, summary->lines.count, sizeof(struct line_share), by_self);
    arena_free(&scratch);
}

struct summary summary_of(struct profile *profile, size_t event)
{
    struct summary summary = {0};
    sum_functions(profile, event, &summary);
    rank_functions(profile, &summary);
    if (profile->with_lines)
        sum_lines(profile, event, &summary);
    return summary;
}

call_tree call_tree_of(const struct profile *profile, size_t event, struct arena *arena)
{
    call_tree tree = {0};
    struct map by_call = {0};
    VECTOR_RESERVE(arena, &tree, profile->stacks.all.count);
    VECTOR_EACH (stack, &profile->stacks.all) {
        if (stack->event != event)
            continue;
        size_t node = NO_INDEX;
        for (size_t depth = stack->depth; depth-- > 0;) {
            uint32_t call[] = {(uint32_t)node, frame_of(profile, stack, depth)->function};
            struct map_entry *entry = map_add(&by_call, arena, call, sizeof call);
            if (entry->index == NO_INDEX) {
                entry->index = tree.count;
                VECTOR_PUSH(arena, &tree, (struct call_node){node, call[1], {0}});
            }
            node = entry->index;
        }
        amount_add(&tree.items[node].self, stack->amount);
    }
    return tree;
}
