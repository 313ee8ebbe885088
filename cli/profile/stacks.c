#include "profile/stacks.h"

#include <stdlib.h>
#include <string.h>

/* The key of a stack. */
struct frames {
    uint32_t count, event;
    uint32_t locations[STACK_DEPTH_LIMIT + 2]; /* with the gap and the process's name */
};

void stacks_init(struct stacks *stacks, struct arena *arena)
{
    *stacks = (struct stacks){.arena = arena, .images.arena = arena};
    stacks->processes.images = &stacks->images;
    stacks->kernel = images_named(&stacks->images, IMAGE_KERNEL, "[kernel]");
    stacks->unknown = images_named(&stacks->images, IMAGE_UNKNOWN, "[unknown]");
    stacks->guest = images_named(&stacks->images, IMAGE_UNKNOWN, "[virtual machine]");
    stacks->gap = images_named(&stacks->images, IMAGE_GAP, "[callers unknown]");
}

static uint32_t location_in(struct stacks *stacks, struct image *image, uint64_t offset)
{
    uint64_t place[] = {image->index, offset};
    struct map_entry *entry =
        map_add(&stacks->locations_by_place, stacks->arena, place, sizeof place);
    if (entry->index == NO_INDEX) {
        entry->index = stacks->locations.count;
        VECTOR_PUSH(stacks->arena, &stacks->locations,
                    (struct location){.image = image, .offset = offset});
    }
    return (uint32_t)entry->index;
}

static uint32_t location_at(struct stacks *stacks, struct process *process,
                            const struct mapping *mapping, uint64_t address)
{
    if (!mapping)
        return location_in(stacks, stacks->unknown, 0);
    if (mapping->image)
        return location_in(stacks, mapping->image, mapping_offset(mapping, address));
    if (!process->generated)
        process->generated = images_generated(&stacks->images, process->pid);
    return location_in(stacks, process->generated, address);
}

/* A large program has only a few hundred distinct rules, so shared ones stay in the cache. */
static const struct unwind_rule *rule_at(struct stacks *stacks, uint32_t index)
{
    struct location *location = &stacks->locations.items[index];
    if (location->rule)
        return location->rule;
    struct unwind_rule rule;
    image_unwind_rule(location->image, location->offset, &rule);
    struct map_entry *entry = map_add(&stacks->rules_by_bytes, stacks->arena, &rule, sizeof rule);
    if (entry->index == NO_INDEX) {
        entry->index = stacks->rules.count;
        VECTOR_PUSH(stacks->arena, &stacks->rules, ARENA_NEW(stacks->arena, struct unwind_rule, 1));
        **VECTOR_LAST(&stacks->rules) = rule;
    }
    location->rule = stacks->rules.items[entry->index];
    return location->rule;
}

/* The chain starts with the interrupted address, which a precise sample improves on. */
static void add_kernel_frames(struct stacks *stacks, const struct record_sample *sample,
                              struct frames *frames)
{
    frames->locations[frames->count++] = location_in(stacks, stacks->kernel, sample->address);
    size_t seen = 0;
    for (size_t i = 0; i < sample->call_chain.size && frames->count < STACK_DEPTH_LIMIT;
         i += sizeof(uint64_t)) {
        uint64_t address = 0;
        memcpy(&address, sample->call_chain.data + i, sizeof address);
        if (address < (uint64_t)PERF_CONTEXT_MAX && seen++ > 0)
            frames->locations[frames->count++] = location_in(stacks, stacks->kernel, address - 1);
    }
}

/* As location_at, but a repeated call needs no look-up. */
static uint32_t caller_at(struct stacks *stacks, struct process *process, uint32_t callee,
                          const struct mapping *mapping, uint64_t address)
{
    uint32_t caller = stacks->locations.items[callee].last_caller;
    const struct location *guess = &stacks->locations.items[caller];
    if (guess->image == mapping->image && guess->offset == mapping_offset(mapping, address))
        return caller;
    caller = location_at(stacks, process, mapping, address);
    stacks->locations.items[callee].last_caller = caller;
    return caller;
}

/* True if it reaches the outermost frame. */
static bool add_callers(struct stacks *stacks, struct process *process, struct unwind_state *state,
                        uint32_t location, struct frames *frames)
{
    const struct mapping *mapping = NULL;
    unwind_prefetch(state);
    while (frames->count < STACK_DEPTH_LIMIT) {
        const struct unwind_rule *rule = rule_at(stacks, location);
        if (!unwind_step(state, rule))
            return rule->method == UNWIND_OUTERMOST;
        if (state->registers.program_counter == 0)
            return rule->method != UNWIND_BY_FRAME_POINTER;
        /* A return address may belong to the next line, or to the next function. */
        uint64_t address = state->registers.program_counter - !rule->is_signal_frame;
        if (!mapping || address < mapping->start || address >= mapping->end)
            mapping = process_mapping(process, address);
        if (!mapping)
            return false;
        location = caller_at(stacks, process, location, mapping, address);
        frames->locations[frames->count++] = location;
    }
    return false;
}

static bool add_user_frames(struct stacks *stacks, struct process *process,
                            const struct record_sample *sample, struct frames *frames)
{
    struct unwind_state state = {.stack = sample->stack};
    if (!sample->in_kernel)
        frames->locations[frames->count++] = location_at(
            stacks, process, process_mapping(process, sample->address), sample->address);
    if (!registers_load(&state.registers, sample))
        return sample->in_kernel;

    uint64_t address = state.registers.program_counter;
    const struct mapping *mapping = process_mapping(process, address);
    if (!mapping)
        return false;
    uint32_t location = location_at(stacks, process, mapping, address);
    if (sample->in_kernel)
        frames->locations[frames->count++] = location;
    state.stack_start = state.registers.values[REGISTER_STACK];
    return sample->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
           add_callers(stacks, process, &state, location, frames);
}

static void count_stack(struct stacks *stacks, const struct frames *frames, bool is_whole,
                        uint64_t weight)
{
    size_t size = offsetof(struct frames, locations) + frames->count * sizeof *frames->locations;
    struct map_entry *entry = map_add(&stacks->by_frames, stacks->arena, frames, size);
    if (entry->index == NO_INDEX) {
        const void *locations = entry->key + offsetof(struct frames, locations);
        entry->index = stacks->all.count;
        VECTOR_PUSH(stacks->arena, &stacks->all,
                    (struct stack){locations, frames->count, frames->event, is_whole, {0}});
    }
    amount_add(&stacks->all.items[entry->index].amount, (struct amount){1, weight});
}

void stacks_add_sample(struct stacks *stacks, const struct ring_record *record, uint32_t event,
                       uint64_t weight)
{
    const struct record_sample *sample = &record->sample;
    struct process *process = processes_get(&stacks->processes, record->pid);
    struct frames frames;
    frames.count = 0;
    frames.event = event;
    if (sample->in_guest)
        frames.locations[frames.count++] = location_in(stacks, stacks->guest, 0);
    if (sample->in_kernel)
        add_kernel_frames(stacks, sample, &frames);
    bool is_whole = !sample->in_guest && add_user_frames(stacks, process, sample, &frames);
    if (!is_whole)
        frames.locations[frames.count++] = location_in(stacks, stacks->gap, 0);
    frames.locations[frames.count++] = location_in(stacks, process->name, 0);
    count_stack(stacks, &frames, is_whole, weight);
}

void stacks_close(struct stacks *stacks)
{
    VECTOR_EACH (rule, &stacks->rules)
        free((*rule)->frame);
    processes_free(&stacks->processes);
    images_close(&stacks->images);
}
