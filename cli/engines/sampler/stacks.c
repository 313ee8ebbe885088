#include "engines/sampler/stacks.h"

#include <stdlib.h>
#include <string.h>

/* The sites of one stack, from the sampled one outwards. */
struct frames {
    uint32_t count;
    uint32_t sites[STACK_DEPTH_LIMIT + 2]; /* with the gap and the process's name */
};

void stacks_init(struct stacks *stacks, struct profile *profile)
{
    struct arena *arena = profile->result->arena;
    *stacks = (struct stacks){.profile = profile, .arena = arena, .images.arena = arena};
    profile->has_stacks = profile->has_locations = true;
    stacks->processes.images = &stacks->images;
    stacks->kernel = images_named(&stacks->images, CODE_KERNEL, "[kernel]");
    stacks->unknown = images_named(&stacks->images, CODE_UNKNOWN, "[unknown]");
    stacks->guest = images_named(&stacks->images, CODE_UNKNOWN, "[virtual machine]");
    stacks->gap = images_named(&stacks->images, CODE_GAP, GAP_NAME);
}

static uint32_t site_in(struct stacks *stacks, struct image *image, uint64_t offset)
{
    uint64_t place[] = {image->index, offset};
    struct map_entry *entry =
        map_add(&stacks->sites_by_address, stacks->arena, place, sizeof place);
    if (entry->index == NO_INDEX) {
        entry->index = stacks->sites.count;
        VECTOR_PUSH(stacks->arena, &stacks->sites, (struct site){.code = {image, offset}});
    }
    return (uint32_t)entry->index;
}

static uint32_t site_at(struct stacks *stacks, struct process *process,
                        const struct mapping *mapping, uint64_t address)
{
    if (!mapping)
        return site_in(stacks, stacks->unknown, 0);
    if (mapping->image)
        return site_in(stacks, mapping->image, mapping_offset(mapping, address));
    if (!process->generated)
        process->generated = images_generated(&stacks->images, process->pid);
    return site_in(stacks, process->generated, address);
}

/* A large program has only a few hundred distinct rules, so shared ones stay in the cache. */
static const struct unwind_rule *rule_at(struct stacks *stacks, uint32_t index)
{
    struct site *site = &stacks->sites.items[index];
    if (site->rule)
        return site->rule;
    struct unwind_rule rule;
    unwind_rule_find(site->code.image, site->code.offset, &rule);
    struct map_entry *entry = map_add(&stacks->rules_by_bytes, stacks->arena, &rule, sizeof rule);
    if (entry->index == NO_INDEX) {
        entry->index = stacks->rules.count;
        VECTOR_PUSH(stacks->arena, &stacks->rules, ARENA_NEW(stacks->arena, struct unwind_rule, 1));
        **VECTOR_LAST(&stacks->rules) = rule;
    }
    site->rule = stacks->rules.items[entry->index];
    return site->rule;
}

/* The chain starts with the interrupted address, which a precise sample improves on. */
static void add_kernel_frames(struct stacks *stacks, const struct record_sample *sample,
                              struct frames *frames)
{
    frames->sites[frames->count++] = site_in(stacks, stacks->kernel, sample->address);
    size_t seen = 0;
    for (size_t i = 0; i < sample->call_chain.size && frames->count < STACK_DEPTH_LIMIT;
         i += sizeof(uint64_t)) {
        uint64_t address = 0;
        memcpy(&address, sample->call_chain.data + i, sizeof address);
        if (address < (uint64_t)PERF_CONTEXT_MAX && seen++ > 0)
            frames->sites[frames->count++] = site_in(stacks, stacks->kernel, address - 1);
    }
}

/* As site_at, but a repeated call needs no look-up. */
static uint32_t caller_at(struct stacks *stacks, struct process *process, uint32_t callee,
                          const struct mapping *mapping, uint64_t address)
{
    uint32_t caller = stacks->sites.items[callee].last_caller;
    const struct site *guess = &stacks->sites.items[caller];
    if (guess->code.image == mapping->image &&
        guess->code.offset == mapping_offset(mapping, address))
        return caller;
    caller = site_at(stacks, process, mapping, address);
    stacks->sites.items[callee].last_caller = caller;
    return caller;
}

/* True if it reaches the outermost frame. */
static bool add_callers(struct stacks *stacks, struct process *process, struct unwind_state *state,
                        uint32_t site, struct frames *frames)
{
    const struct mapping *mapping = NULL;
    unwind_prefetch(state);
    while (frames->count < STACK_DEPTH_LIMIT) {
        const struct unwind_rule *rule = rule_at(stacks, site);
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
        site = caller_at(stacks, process, site, mapping, address);
        frames->sites[frames->count++] = site;
    }
    return false;
}

static bool add_user_frames(struct stacks *stacks, struct process *process,
                            const struct record_sample *sample, struct frames *frames)
{
    struct unwind_state state = {.stack = sample->stack};
    if (!sample->in_kernel)
        frames->sites[frames->count++] =
            site_at(stacks, process, process_mapping(process, sample->address), sample->address);
    if (!registers_load(&state.registers, sample))
        return sample->in_kernel;

    uint64_t address = state.registers.program_counter;
    const struct mapping *mapping = process_mapping(process, address);
    if (!mapping)
        return false;
    uint32_t site = site_at(stacks, process, mapping, address);
    if (sample->in_kernel)
        frames->sites[frames->count++] = site;
    state.stack_start = state.registers.values[REGISTER_STACK];
    return sample->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
           add_callers(stacks, process, &state, site, frames);
}

uint32_t stacks_add(struct stacks *stacks, const struct ring_record *record)
{
    const struct record_sample *sample = &record->sample;
    struct process *process = processes_get(&stacks->processes, record->pid);
    struct frames frames;
    frames.count = 0;
    if (sample->in_guest)
        frames.sites[frames.count++] = site_in(stacks, stacks->guest, 0);
    if (sample->in_kernel)
        add_kernel_frames(stacks, sample, &frames);
    bool is_whole = !sample->in_guest && add_user_frames(stacks, process, sample, &frames);
    if (!is_whole)
        frames.sites[frames.count++] = site_in(stacks, stacks->gap, 0);
    frames.sites[frames.count++] = site_in(stacks, process->name, 0);
    uint32_t node = NO_ITEM;
    while (frames.count)
        node = profile_node(stacks->profile, node, frames.sites[--frames.count]);
    return node;
}

uint32_t stacks_thread(struct stacks *stacks, const struct ring_record *record)
{
    struct task *task = processes_task(&stacks->processes, record->pid, record->tid);
    if (task->thread == NO_ITEM)
        task->thread = profile_thread(
            stacks->profile, (struct profile_thread){task->name, record->pid, record->tid});
    return task->thread;
}

void stacks_name(struct stacks *stacks)
{
    struct code_address *addresses =
        ARENA_NEW(stacks->arena, struct code_address, stacks->sites.count);
    for (size_t i = 0; i < stacks->sites.count; i++)
        addresses[i] = stacks->sites.items[i].code;
    names_resolve(stacks->profile, &stacks->images, addresses, stacks->sites.count);
}

void stacks_close(struct stacks *stacks)
{
    VECTOR_EACH (rule, &stacks->rules)
        free((*rule)->frame);
    processes_free(&stacks->processes);
    images_close(&stacks->images);
}
