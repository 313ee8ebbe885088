#include "backend/perf/cgroup_clock.h"

#include "backend/perf/syscall.h"

#include <sys/ioctl.h>
#include <unistd.h>

int cgroup_clock_open(struct cgroup_clock *clock, struct target target)
{
    *clock = NO_CGROUP_CLOCK;
    if (target.cgroup < 0)
        return 0;
    struct perf_event_attr attr;
    perf_attr_of(&PERF_DUMMY_PART, &attr);
    attr.disabled = 1;
    attr.read_format = READ_FORMAT_TIMED_GROUP; /* only a group's two times are read under a lock */
    clock->dummy = perf_open(&attr, target, -1);
    return clock->dummy < 0 ? -1 : 0;
}

void cgroup_clock_close(const struct cgroup_clock *clock)
{
    if (clock->dummy >= 0)
        close(clock->dummy);
}

int cgroup_clock_start(const struct cgroup_clock *clock)
{
    return clock->dummy < 0 ? 0 : ioctl(clock->dummy, PERF_EVENT_IOC_ENABLE, 0);
}

int cgroup_clock_stop(const struct cgroup_clock *clock)
{
    return clock->dummy < 0 ? 0 : ioctl(clock->dummy, PERF_EVENT_IOC_DISABLE, 0);
}

int cgroup_clock_wind(const struct cgroup_clock *clock)
{
    return cgroup_clock_stop(clock) ? -1 : cgroup_clock_start(clock);
}

int cgroup_clock_correct(struct cgroup_clock *clock, uint64_t *enabled, uint64_t running)
{
    if (clock->dummy < 0)
        return 0;
    struct {
        uint64_t members, enabled, running, count;
    } dummy = {0};
    if (read(clock->dummy, &dummy, sizeof dummy) < 0)
        return -1;
    uint64_t new_pause = *enabled - running - clock->paused;
    uint64_t new_absence = dummy.enabled - dummy.running - clock->absent;
    clock->paused += new_pause;
    clock->absent += new_absence;
    /*
     * The dummy is read later, so the group sees some of an absence only at the next reading. Any
     * longer credit could hide a true wait.
     */
    uint64_t excuse = clock->credit + new_absence;
    uint64_t excused = new_pause < excuse ? new_pause : excuse;
    clock->credit = excuse - excused < new_absence ? excuse - excused : new_absence;
    clock->waited += new_pause - excused;
    *enabled = running + clock->waited;
    return 0;
}
