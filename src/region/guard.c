#include "region/guard.h"

#include "region/thread.h"

#include <pthread.h>

static _Thread_local bool inside __attribute__((tls_model("initial-exec")));

struct guard guard_enter(void)
{
    struct guard guard = {.thread = current_thread, .error_number = errno, .was_inside = inside};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    current_thread = NULL;
    inside = true;
    return guard;
}

void guard_leave(struct guard guard)
{
    inside = guard.was_inside;
    current_thread = guard.thread;
    pthread_setcancelstate(guard.cancel_state, NULL);
    errno = guard.error_number;
}

bool guard_is_inside(void)
{
    return inside;
}
