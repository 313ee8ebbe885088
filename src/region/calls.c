/* A thread's calls of a region that are open beneath the latest: recursive or abandoned ones. */
#include "region/process.h"
#include "region/thread.h"

struct call_start {
    struct sample sample;
    struct region_record *record;
    char totals[]; /* the record as it was, from `outermost_calls` on */
};

static size_t totals_size(const struct region_thread *thread)
{
    return region_record_size(thread->sum_count) - offsetof(struct region_record, outermost_calls);
}

static char *totals_of(struct region_record *record)
{
    return (char *)record + offsetof(struct region_record, outermost_calls);
}

/* The item above the top, with memory for a start. NULL when memory runs out. */
static struct open_call *next_place(struct region_thread *thread, struct call_stack *stack)
{
    if (stack->depth == CALL_STACK_LIMIT)
        call_stack_compact(stack);
    if (stack->depth == stack->capacity) {
        size_t capacity = stack->capacity ? 2 * stack->capacity : 4;
        struct open_call *calls = thread_memory(thread, capacity, sizeof *calls);
        if (!calls)
            return NULL;
        for (size_t i = 0; i < stack->depth; i++)
            calls[i] = stack->calls[i];
        *stack = (struct call_stack){calls, stack->depth, capacity};
    }
    struct open_call *call = &stack->calls[stack->depth];
    if (call->start)
        return call;
    struct call_start *start = thread_memory(thread, 1, sizeof *start + totals_size(thread));
    if (!start || !thread_make_sample(thread, &start->sample))
        return NULL;
    call->start = start;
    return call;
}

void calls_push_latest(struct region_thread *thread, struct thread_region *region)
{
    struct open_call *call = next_place(thread, &region->earlier);
    region_set_idle(region);
    if (!call) {
        process_report_loss();
        return;
    }
    struct call_start *start = call->start;
    struct sample unused = start->sample;
    start->sample = region->start;
    region->start = unused;
    start->record = region->record;
    memcpy(start->totals, totals_of(region->record), totals_size(thread));
    *call = (struct open_call){region->frame, 1, start};
    region->earlier.depth++;
    region->any_frame = 0;
}

const struct sample *calls_pop(struct region_thread *thread, struct thread_region *region,
                               uintptr_t frame)
{
    const struct call_start *start = call_stack_end(&region->earlier, frame);
    /* A record that was made during the call holds only calls inside it. */
    if (region->record != start->record)
        thread_clear_totals(thread, region->record);
    memcpy(totals_of(start->record), start->totals, totals_size(thread));
    region->any_frame = region->earlier.depth ? 0 : UINTPTR_MAX;
    return &start->sample;
}

struct sample *calls_start(struct thread_region *region, size_t index)
{
    if (index < region->earlier.depth)
        return &((struct call_start *)region->earlier.calls[index].start)->sample;
    return index == region->earlier.depth && !region->is_idle ? &region->start : NULL;
}

uint64_t calls_count(const struct thread_region *region)
{
    return call_stack_count(&region->earlier) + !region->is_idle;
}

void calls_forget(struct thread_region *region)
{
    region_set_idle(region);
    region->earlier.depth = region->parents_calls = 0;
    region->any_frame = UINTPTR_MAX;
}
