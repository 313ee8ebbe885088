/*
 * Keeps the library's slow work from touching the program: errno stays, the thread is not
 * cancelled, and markers that the work itself reaches, as in a replaced malloc, do nothing.
 */
#ifndef REGION_GUARD_H
#define REGION_GUARD_H

#include <stdbool.h>

struct guard {
    struct region_thread *thread;
    int error_number, cancel_state;
    bool was_inside;
};

struct guard guard_enter(void);
void guard_leave(struct guard guard);
bool guard_is_inside(void);

#endif
