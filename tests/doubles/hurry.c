/* Skips every timed wait, and moves the clock on by as much. */
#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t skipped;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static struct timespec start;
    if (!start.tv_sec)
        syscall(SYS_clock_gettime, clock_id, &start);
    skipped += 10; /* so that a busy wait ends */
    *tp = (struct timespec){start.tv_sec + (time_t)(skipped / NANOSECONDS_PER_SECOND),
                            (long)(skipped % NANOSECONDS_PER_SECOND)};
    return 0;
}

int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout, const sigset_t *ss)
{
    (void)ss;
    if (timeout)
        skipped += timeout->tv_sec * NANOSECONDS_PER_SECOND + timeout->tv_nsec;
    return poll(fds, nfds, timeout ? 0 : -1);
}
