#include "backend/perf/admit.h"

#include "backend/perf/syscall.h"

#include <unistd.h>

enum {
    MOST_HELD = 64
};

static struct target target_for(const struct event_part *part, struct target target)
{
    if (part->kind == PMU_UNCORE)
        target = (struct target){.thread = -1, .cpu = 0, .cgroup = -1};
    if (target.cpu >= 0 && !perf_counts_on(part, target.cpu))
        target.cpu = part->pmu->cpus.items[0];
    return target;
}

/* 0, or the errno. */
static int try_open(struct perf_admission *admission, const struct event_part *part)
{
    int descriptor = perf_open_alone(part, target_for(part, admission->target));
    /* Such a part opens only in a group. Permission is checked before that. */
    if (descriptor < 0)
        return errno == EINVAL && part->constraints.needs_slots ? 0 : errno;
    bool slow_to_close = part->kind == PMU_SOFTWARE || part->kind == PMU_TRACEPOINT;
    if (!slow_to_close || admission->held.count >= MOST_HELD ||
        !VECTOR_PUSH(admission->arena, &admission->held, descriptor))
        close(descriptor);
    return 0;
}

/*
 * Also tries the other ways to ask for the same count, and changes the part to the one that opens.
 * Older kernels lack generic names that the CPU has codes for, and Apple's cannot count in guests.
 */
static int try_part(struct perf_admission *admission, struct event_part *part)
{
    int code = try_open(admission, part);
    if (part->kind != PMU_CORE || (code != ENOENT && code != EINVAL && code != EOPNOTSUPP))
        return code;
    struct event_part other = *part;
    int retried =
        event_use_native_code(admission->machine, &other) ? try_open(admission, &other) : code;
    if (retried && (code == EOPNOTSUPP || retried == EOPNOTSUPP) && !part->exclude_host) {
        other = code == EOPNOTSUPP ? *part : other;
        other.exclude_guest = true;
        retried = try_open(admission, &other);
    }
    if (!retried)
        *part = other;
    return retried ? code : 0;
}

static bool may_narrow(const struct event *event, const struct event_part *part)
{
    bool can_exclude = part->kind != PMU_UNCORE && part->kind != PMU_THREAD;
    bool keeps_meaning =
        event->privilege == PRIVILEGE_IGNORED || (!event->privilege_chosen && !event->kernel_only);
    return can_exclude && keeps_meaning && !part->exclude_kernel;
}

/* What would open and then count nothing, or the wrong thing. */
static const char *hidden_fault(const struct event *event, const struct event_part *part)
{
    if (event->kernel_only && part->exclude_kernel)
        return "it happens only in the kernel, so it would read 0 in user mode; leave out :u";
#ifndef PERF_ATTR_SIZE_VER8
    if (part->config3)
        return "it needs config3; build Tally with the headers of Linux 6.3 or later";
#endif
    return NULL;
}

/* Gives the errno, and sets `narrowed` if only user mode may be counted. */
static int admit_part(struct perf_admission *admission, const struct event *event,
                      struct event_part *part, bool *narrowed)
{
    int code = try_part(admission, part);
    if ((code != EACCES && code != EPERM) || !may_narrow(event, part))
        return code;
    *narrowed = part->exclude_kernel = true;
    part->exclude_user = false;
    return try_part(admission, part);
}

int perf_admit_event(void *context, struct event *event, tally_error *error)
{
    struct perf_admission *admission = context;
    bool narrowed = false;
    for (size_t i = 0; i < event->parts.count;) {
        struct event_part *part = &event->parts.items[i];
        const char *fault = hidden_fault(event, part);
        if (fault)
            return event_refuse(event, admission->arena, TALLY_CAUSE_UNSUPPORTED, fault, error);
        int code = admit_part(admission, event, part, &narrowed);
        i++;
        if (!code)
            continue;
        struct refusal refusal;
        perf_explain(admission->machine, part, target_for(part, admission->target), code, &refusal);
        if (refusal.cause == TALLY_CAUSE_NONE)
            return FAIL(error, code, "%s", refusal.error.message);
        if (refusal.cause != TALLY_CAUSE_UNSUPPORTED || !event_drop_core_type(event, part->core))
            return event_refuse(event, admission->arena, refusal.cause, refusal.error.message,
                                error);
        i = 0;
    }
    if (narrowed && event_narrow(event, admission->arena, PRIVILEGE_USER, error))
        return -1;
    return vm_filter_check(&admission->filter, admission->machine, admission->arena, event, error);
}

void perf_admission_end(struct perf_admission *admission)
{
    while (admission->held.count)
        close(admission->held.items[--admission->held.count]);
}
