#include "engines/live/switches.h"

#include "backend/perf/syscall.h"
#include "engines/live/witness.h"

#include <unistd.h>

void switches_find(struct switch_fallback *fallback, struct arena *arena,
                   const struct selection *selection)
{
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct event *event = &selection->events.items[i];
        const struct event_part *part = event->parts.items;
        if (event->parts.count == 1 && part->type == PERF_TYPE_SOFTWARE &&
            part->config == PERF_COUNT_SW_CONTEXT_SWITCHES && !part->exclude_kernel)
            VECTOR_PUSH(arena, &fallback->events, i);
    }
}

/*
 * Resource use leaves out processes that nobody waited for. This event follows them all, so they
 * show as faults that the resource use lacks.
 */
static int open_witness(int thread)
{
    return witness_open(thread, PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

void switches_keep_denied(struct switch_fallback *fallback, const struct selection *selection)
{
    if (!fallback->events.count)
        return;
    bool denied = selection->events.items[fallback->events.items[0]].cause == TALLY_CAUSE_DENIED;
    int witness = denied ? open_witness(0) : -1;
    if (witness < 0)
        fallback->events.count = 0;
    else
        close(witness);
}

bool switches_cover(const struct switch_fallback *fallback, size_t event)
{
    VECTOR_EACH (covered, &fallback->events)
        if (*covered == event)
            return true;
    return false;
}

void switches_begin(struct switch_fallback *fallback, const struct launch *launch)
{
    fallback->witness = fallback->events.count ? open_witness(launch->pid) : -1;
}

struct value switches_end(struct switch_fallback *fallback, const struct launch *launch)
{
    struct testimony testimony = {.faults = UINT64_MAX};
    witness_read(fallback->witness, &testimony);
    if (fallback->witness >= 0)
        close(fallback->witness);
    fallback->witness = -1;
    if (testimony.faults > (uint64_t)launch->usage.ru_minflt)
        return value_unavailable(TALLY_CAUSE_DENIED,
                                 "the command did not wait for all of its processes, so this must "
                                 "be counted in the kernel; run 'sudo sysctl "
                                 "kernel.perf_event_paranoid=1', or run with CAP_PERFMON");
    return value_integer((uint64_t)(launch->usage.ru_nvcsw + launch->usage.ru_nivcsw),
                         TALLY_COUNTED);
}
