#include "region/shelter.h"

#include "region/thread.h"

#include <pthread.h>

static _Thread_local bool inside __attribute__((tls_model("initial-exec")));

struct shelter shelter_enter(void)
{
    struct shelter shelter = {
        .thread = current_thread, .error_number = errno, .was_inside = inside};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter.cancel_state);
    current_thread = NULL;
    inside = true;
    return shelter;
}

void shelter_leave(struct shelter shelter)
{
    inside = shelter.was_inside;
    current_thread = shelter.thread;
    pthread_setcancelstate(shelter.cancel_state, NULL);
    errno = shelter.error_number;
}

bool shelter_is_inside(void)
{
    return inside;
}
