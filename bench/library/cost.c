/*
 * PROGRAM start|read|region software|hardware: prints what that costs with the library that it is
 * linked to. For software events it is CPU nanoseconds, and for hardware user-mode instructions.
 */
#include "cost.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 20,
    TIMES = 2000
};

static int instructions = -1;

static double meter(void)
{
    uint64_t count = 0;
    if (instructions >= 0 && read(instructions, &count, sizeof count) > 0)
        return (double)count;
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static bool open_meter(void)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .config = PERF_COUNT_HW_INSTRUCTIONS,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    instructions = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    return instructions >= 0;
}

/* Negative on failure. */
static double least_cost(bool (*run)(long times))
{
    double least = -1;
    for (int round = 0; round < ROUNDS; round++) {
        double start = meter();
        if (!run(TIMES))
            return -1;
        double cost = (meter() - start) / TIMES;
        least = round && least < cost ? least : cost;
    }
    return least;
}

static double cost_of(const char *work, bool hardware)
{
    double start = meter();
    if (strcmp(work, "region") == 0)
        return library_open_regions(hardware) ? least_cost(library_run_regions) : -1;
    if (!library_open(hardware) || !library_read(1))
        return -1;
    return strcmp(work, "start") == 0 ? meter() - start : least_cost(library_read);
}

int main(int argc, char **argv)
{
    bool hardware = argc == 3 && strcmp(argv[2], "hardware") == 0;
    double cost = argc == 3 && (!hardware || open_meter()) ? cost_of(argv[1], hardware) : -1;
    if (cost < 0)
        return fprintf(stderr, "%s failed\n", argv[0]), 1;
    printf("%.0f\n", cost);
    return 0;
}
