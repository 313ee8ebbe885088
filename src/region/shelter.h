/*
 * Keeps the library's slow work from touching the program: errno stays, the thread is not
 * cancelled, and markers that the work itself reaches, as in a replaced malloc, do nothing.
 */
#ifndef REGION_SHELTER_H
#define REGION_SHELTER_H

#include <stdbool.h>

struct shelter {
    struct region_thread *thread;
    int error_number, cancel_state;
    bool was_inside;
};

struct shelter shelter_enter(void);
void shelter_leave(struct shelter shelter);
bool shelter_is_inside(void);

#endif
