#include "engines/sampler/skid.h"

#include "symbols/elf_symbols.h"

enum {
    CALL_OPCODE = 0xe8, /* of x86, whose PMUs alone are precise */
    CALL_SIZE = 5,
    MOST_RETURNS = 4 /* that the skid is assumed to span */
};

/* One stack, from the process inwards. */
struct skid_stack {
    uint32_t locations[STACK_DEPTH_LIMIT + STACK_EXTRA_FRAMES + MOST_RETURNS];
    size_t count;
    uint32_t event_location; /* NO_ITEM if the stack has no skid; otherwise not in `locations` */
    bool is_certain;         /* each of `locations` did call the next */
};

struct call_graph {
    const struct stacks *stacks;
    struct arena arena;
    struct map site_of_call; /* by the calling and the called function */
    uint32_t *caller_site;   /* for each function, a site that calls it; or NO_ITEM */
    bool *has_several_callers;
};

void skid_find_callees(struct stacks *stacks)
{
    for (size_t i = 0, count = stacks->sites.count; i < count; i++) {
        /* A caller's site is the last byte of its call. */
        struct code_address code = stacks->sites.items[i].code;
        uint8_t call[CALL_SIZE];
        int32_t distance = 0;
        if (!image_read(code.image, code.offset + 1 - CALL_SIZE, call, sizeof call) ||
            call[0] != CALL_OPCODE)
            continue;
        memcpy(&distance, call + 1, sizeof distance);
        uint64_t target = code.offset + 1 + (uint64_t)(int64_t)distance;
        uint32_t callee =
            target < INT64_MAX / 2 ? stacks_site(stacks, code.image, target) : NO_ITEM;
        stacks->sites.items[i].callee = callee;
    }
}

static uint32_t function_of(const struct call_graph *graph, uint32_t location)
{
    return outermost_at(graph->stacks->profile, location)->function;
}

/* NO_ITEM unless the call is direct, and not through a stub. */
static uint32_t direct_callee(const struct call_graph *graph, uint32_t site)
{
    uint32_t callee = graph->stacks->sites.items[site].callee;
    return callee == NO_ITEM ||
                   strcmp(function_at(graph->stacks->profile, callee)->name, STUBS_NAME) == 0
               ? NO_ITEM
               : function_of(graph, callee);
}

static size_t find_call(const struct call_graph *graph, uint32_t caller, uint32_t callee)
{
    const uint32_t key[] = {caller, callee};
    return map_find(&graph->site_of_call, key, sizeof key);
}

static void add_call(struct call_graph *graph, uint32_t site, uint32_t callee)
{
    if (callee == NO_ITEM || function_at(graph->stacks->profile, site)->kind == CODE_GAP)
        return;
    const uint32_t key[] = {function_of(graph, site), callee};
    struct map_entry *entry = map_add(&graph->site_of_call, &graph->arena, key, sizeof key);
    if (entry->index != NO_INDEX)
        return;
    entry->index = site;
    graph->has_several_callers[callee] = graph->caller_site[callee] != NO_ITEM;
    graph->caller_site[callee] = site;
}

/* A stack with skid ends with the interrupt's location, a mark, and the event's location. */
static void unpack(const struct call_graph *graph, const struct stack_node *nodes, uint32_t leaf,
                   struct skid_stack *stack)
{
    stack->count = 0;
    for (uint32_t node = leaf; node != NO_ITEM; node = nodes[node].parent)
        stack->count++;
    size_t depth = stack->count;
    for (uint32_t node = leaf; node != NO_ITEM; node = nodes[node].parent)
        stack->locations[--depth] = nodes[node].location;
    struct code_address mark = graph->stacks->sites.items[stack->locations[stack->count - 2]].code;
    stack->event_location = NO_ITEM;
    stack->is_certain = true;
    if (mark.image != graph->stacks->gap || mark.offset == SKID_NONE)
        return;
    stack->event_location = stack->locations[stack->count - 1];
    stack->count -= 2;
    if (mark.offset == SKID_OF_ADDRESS)
        return;
    /* These are the event's callers, unless its function was left and they were overwritten. */
    uint32_t *last = &stack->locations[stack->count - 1];
    stack->is_certain = function_of(graph, *last) == function_of(graph, stack->event_location);
    *last = stack->event_location;
}

static void learn(struct call_graph *graph, const struct skid_stack *stack)
{
    for (size_t i = 0; i + 1 < stack->count; i++) {
        add_call(graph, stack->locations[i], direct_callee(graph, stack->locations[i]));
        if (stack->is_certain)
            add_call(graph, stack->locations[i], function_of(graph, stack->locations[i + 1]));
    }
}

/* Cuts the stack at the first call that leads elsewhere, unless by a tail call that was seen. */
static void cut_at_impossible_call(const struct call_graph *graph, struct skid_stack *stack)
{
    for (size_t i = 0; i + 1 < stack->count; i++)
        if (direct_callee(graph, stack->locations[i]) != NO_ITEM &&
            find_call(graph, function_of(graph, stack->locations[i]),
                      function_of(graph, stack->locations[i + 1])) == NO_INDEX)
            stack->count = i + 1;
}

/* Cuts the stack back to a caller of the function, if it holds the function or a known caller. */
static bool cut_to_caller(const struct call_graph *graph, struct skid_stack *stack, uint32_t callee)
{
    for (size_t i = stack->count; i-- > 1 && i + 2 * (size_t)MOST_RETURNS >= stack->count;) {
        uint32_t function = function_of(graph, stack->locations[i]);
        size_t site = find_call(graph, function, callee);
        if (function != callee && site == NO_INDEX)
            continue;
        stack->count = i;
        if (function != callee)
            stack->locations[stack->count++] = (uint32_t)site;
        return true;
    }
    return false;
}

/* A function that has only one known caller is taken to have been called by it. */
static void attach_event(const struct call_graph *graph, struct skid_stack *stack, uint32_t gap)
{
    uint32_t returned[MOST_RETURNS] = {stack->event_location};
    size_t count = 1;
    for (uint32_t callee = function_of(graph, *returned); !cut_to_caller(graph, stack, callee);) {
        if (count == MOST_RETURNS || graph->caller_site[callee] == NO_ITEM ||
            graph->has_several_callers[callee]) {
            stack->locations[1] = gap;
            stack->count = 2;
            count = 1;
            break;
        }
        returned[count] = graph->caller_site[callee];
        callee = function_of(graph, returned[count++]);
    }
    while (count)
        stack->locations[stack->count++] = returned[--count];
}

void skid_repair(struct stacks *stacks)
{
    struct profile *profile = stacks->profile;
    const struct stack_node *nodes = profile->nodes.items;
    struct call_graph graph = {.stacks = stacks};
    struct skid_stack *stack = ARENA_NEW(&graph.arena, struct skid_stack, 1);
    graph.has_several_callers = ARENA_NEW(&graph.arena, bool, profile->functions.count);
    graph.caller_site = ARENA_NEW(&graph.arena, uint32_t, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++)
        graph.caller_site[i] = NO_ITEM;
    VECTOR_EACH (sum, &profile->samples.all) {
        unpack(&graph, nodes, sum->key.node, stack);
        learn(&graph, stack);
    }

    struct sample_table repaired = {0};
    profile->nodes.items = NULL;
    profile->nodes.count = profile->nodes.capacity = 0;
    profile->node_index = (struct node_index){0};
    VECTOR_EACH (sum, &profile->samples.all) {
        unpack(&graph, nodes, sum->key.node, stack);
        if (!stack->is_certain)
            cut_at_impossible_call(&graph, stack);
        if (stack->event_location != NO_ITEM)
            attach_event(&graph, stack, stacks->gap_site);
        sum->key.node = NO_ITEM;
        for (size_t i = 0; i < stack->count; i++)
            sum->key.node = profile_node(profile, sum->key.node, stack->locations[i]);
        samples_add(&repaired, sum->key, sum->amount);
    }
    samples_free(&profile->samples);
    profile->samples = repaired;
    arena_free(&graph.arena);
}
