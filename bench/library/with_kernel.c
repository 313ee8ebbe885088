/* The floor for software events: one group, and a bare read() for each reading. */
#include "cost.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int leader = -1;

static int open_event(uint64_t config)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = config,
                                   .read_format = PERF_FORMAT_GROUP,
                                   .exclude_kernel = 1};
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
}

bool library_open(bool hardware)
{
    leader = open_event(PERF_COUNT_SW_TASK_CLOCK);
    return !hardware && leader >= 0 && open_event(PERF_COUNT_SW_PAGE_FAULTS) >= 0;
}

bool library_read(long times)
{
    uint64_t words[3];
    bool checks = getenv("CHECK_DESCRIPTOR");
    while (times && !(checks && ioctl(leader, PERF_EVENT_IOC_ID, words)) &&
           read(leader, words, sizeof words) > 0)
        times--;
    return !times;
}

bool library_open_regions(bool hardware)
{
    return library_open(hardware);
}

bool library_run_regions(long times)
{
    return library_read(2 * times);
}
