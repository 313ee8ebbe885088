#include "profile/profile.h"

#include "base/clock.h"

#include <inttypes.h>

const char *const code_kind_names[] = {"program", "library", "kernel", "generated",
                                       "unknown", "process", "gap"};

uint32_t profile_function(struct profile *profile, struct function function)
{
    struct arena *arena = profile->result->arena;
    struct arena scratch = {0};
    const char *file = function.definition.file;
    const char *key =
        arena_format(&scratch, "%d %zu %zu %s%s%s", (int)function.kind, strlen(function.path),
                     strlen(function.name), function.path, file ? file : "", function.name);
    struct map_entry *entry = map_add(&profile->function_index, arena, key, strlen(key));
    arena_free(&scratch);
    if (entry->index == NO_INDEX) {
        entry->index = profile->functions.count;
        function.name = entry->key + entry->length - strlen(function.name);
        function.path = arena_string(arena, function.path);
        function.definition.file = arena_string(arena, file);
        VECTOR_PUSH(arena, &profile->functions, function);
    }
    profile->functions.items[entry->index].is_inlined |= function.is_inlined;
    return (uint32_t)entry->index;
}

uint32_t profile_thread(struct profile *profile, struct profile_thread thread)
{
    struct arena scratch = {0};
    const char *key =
        arena_format(&scratch, "%" PRIu32 " %" PRIu32 " %s", thread.pid, thread.tid, thread.name);
    size_t index = map_find(&profile->thread_index, key, strlen(key));
    size_t count = profile->threads.count;
    if (index == NO_INDEX && thread.tid && count >= SEPARATE_THREADS) {
        const char *name = count < (size_t)2 * SEPARATE_THREADS ? thread.name : "[other threads]";
        index = profile_thread(profile, (struct profile_thread){.name = name});
    } else if (index == NO_INDEX) {
        struct arena *arena = profile->result->arena;
        index = map_add(&profile->thread_index, arena, key, strlen(key))->index = count;
        thread.name = arena_string(arena, thread.name);
        VECTOR_PUSH(arena, &profile->threads, thread);
    }
    arena_free(&scratch);
    return (uint32_t)index;
}

uint32_t profile_node(struct profile *profile, uint32_t parent, uint32_t location)
{
    uint32_t guess = parent == NO_ITEM ? NO_ITEM : profile->nodes.items[parent].last_child;
    if (guess != NO_ITEM && profile->nodes.items[guess].location == location)
        return guess;
    struct arena *arena = profile->result->arena;
    uint32_t node = (uint32_t)profile->nodes.count;
    /* Most nodes have one child, so a child is indexed only once it has a sibling. */
    if (guess != NO_ITEM || parent == NO_ITEM) {
        if (guess != NO_ITEM && !profile->nodes.items[parent].has_several_children) {
            const uint32_t first[] = {parent, profile->nodes.items[guess].location};
            map_add(&profile->node_index, arena, first, sizeof first)->index = guess;
            profile->nodes.items[parent].has_several_children = true;
        }
        const uint32_t key[] = {parent, location};
        struct map_entry *entry = map_add(&profile->node_index, arena, key, sizeof key);
        entry->index = entry->index == NO_INDEX ? node : entry->index;
        node = (uint32_t)entry->index;
    }
    if (node == profile->nodes.count)
        VECTOR_PUSH(arena, &profile->nodes, (struct stack_node){parent, location, NO_ITEM, false});
    if (parent != NO_ITEM)
        profile->nodes.items[parent].last_child = node;
    return node;
}

void samples_add(struct sample_table *table, struct sample_key key, struct amount amount)
{
    struct map_entry *entry = map_add(&table->by_key, &table->arena, &key, sizeof key);
    if (entry->index == NO_INDEX) {
        entry->index = table->all.count;
        VECTOR_PUSH(&table->arena, &table->all, (struct sample_sum){.key = key});
    }
    amount_add(&table->all.items[entry->index].amount, amount);
}

struct sample_table samples_merge_slots(const struct sample_table *table, uint32_t count)
{
    struct sample_table merged = {0};
    VECTOR_EACH (sum, &table->all) {
        struct sample_key key = sum->key;
        key.slot /= count;
        samples_add(&merged, key, sum->amount);
    }
    return merged;
}

uint32_t profile_slot(struct profile *profile, uint64_t nanoseconds)
{
    if (!profile->slot_nanoseconds)
        profile->slot_nanoseconds = 10 * NANOSECONDS_PER_MILLISECOND;
    while (nanoseconds / profile->slot_nanoseconds >= TIME_SLOTS) {
        struct sample_table merged = samples_merge_slots(&profile->samples, 2);
        arena_free(&profile->samples.arena);
        profile->samples = merged;
        profile->slot_nanoseconds *= 2;
    }
    return (uint32_t)(nanoseconds / profile->slot_nanoseconds);
}

size_t profile_column(const struct profile *profile, const struct profile_event *event)
{
    return result_find_event(profile->result, event->name);
}

void profile_free(struct profile *profile)
{
    arena_free(&profile->samples.arena);
}
