/*
 * The open calls of one region on one thread, and which of them an end marker belongs to. The
 * library and the simulator share it, so it uses nothing of libc.
 *
 * A region's total is the union of its ended calls. So a call keeps, as its start, both the
 * counters and the region's totals. As it ends, those totals come back and its own count is added:
 * it replaces the calls that ended inside it. If it never ends, they stand.
 */
#ifndef REGION_CALL_STACK_H
#define REGION_CALL_STACK_H

#include <stddef.h>
#include <stdint.h>

enum {
    CALL_STACK_LIMIT = 4096
};

struct open_call {
    uintptr_t frame; /* the stack pointer at its begin marker, or 0 */
    uint64_t count;  /* of the calls that count from this start */
    void *start;     /* the user's; an item past the depth keeps its memory, for reuse */
};

struct call_stack {
    struct open_call *calls;
    size_t depth, capacity;
};

/*
 * Frees one place in a full stack: a call in the middle will count from the start of the one before
 * it, whose end covers both. An abandoned call never ends, so the first call of a recursion must
 * not join one. That call is no deeper in the program's stack than the one before it.
 */
static inline void call_stack_compact(struct call_stack *stack)
{
    struct open_call *call = &stack->calls[stack->depth / 2], *last = &stack->calls[--stack->depth];
    if (call->frame >= call[-1].frame && call[1].frame < call->frame)
        call++;
    call[-1].count += call->count;
    struct open_call spare = *call;
    for (; call < last; call++)
        call[0] = call[1];
    *last = spare;
}

/*
 * Ends the latest call that began in this stack frame, or else the latest of all, and gives its
 * start. Calls that began after it were most likely abandoned. Should they end after all, they
 * count from the same start. The stack must not be empty.
 */
static inline void *call_stack_end(struct call_stack *stack, uintptr_t frame)
{
    struct open_call *top = &stack->calls[stack->depth - 1], *call = top;
    while (call > stack->calls && call->frame < frame)
        call--;
    if (call->frame != frame)
        call = top;
    for (; top > call; top--) {
        call->count += top->count;
        call->frame = 0;
    }
    stack->depth = (size_t)(call - stack->calls) + (--call->count > 0);
    return call->start;
}

static inline uint64_t call_stack_count(const struct call_stack *stack)
{
    uint64_t count = 0;
    for (size_t i = 0; i < stack->depth; i++)
        count += stack->calls[i].count;
    return count;
}

#endif
