/* Decides by real opens which events this user can count, and at which privilege. */
#include "backend/perf/syscall.h"

#include <unistd.h>

struct admission {
    struct machine *machine;
    struct arena *arena;
    struct target target;
    id_list *held; /* or NULL */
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
static int try_part(const struct admission *admission, const struct event_part *part)
{
    int descriptor = perf_open_alone(part, target_for(part, admission->target));
    /* Such a part opens only in a group. Permission is checked before that. */
    if (descriptor < 0)
        return errno == EINVAL && part->constraints.needs_slots ? 0 : errno;
    bool slow_to_close = part->kind == PMU_SOFTWARE || part->kind == PMU_TRACEPOINT;
    if (!slow_to_close || !admission->held ||
        !VECTOR_PUSH(admission->arena, admission->held, descriptor))
        close(descriptor);
    return 0;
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

static int admit_event(const struct admission *admission, struct event *event, tally_error *error)
{
    bool narrowed = false;
    VECTOR_EACH (part, &event->parts) {
        const char *fault = hidden_fault(event, part);
        if (fault)
            return event_refuse(event, admission->arena, TALLY_CAUSE_UNSUPPORTED, fault, error);
        struct event_part tried = *part;
        int code = try_part(admission, &tried);
        if ((code == EACCES || code == EPERM) && may_narrow(event, part)) {
            narrowed = tried.exclude_kernel = true;
            tried.exclude_user = false;
            code = try_part(admission, &tried);
        }
        if (!code)
            continue;
        struct refusal refusal;
        perf_explain(admission->machine, &tried, target_for(part, admission->target), code,
                     &refusal);
        if (refusal.cause == TALLY_CAUSE_NONE)
            return FAIL(error, code, "%s", refusal.error.message);
        return event_refuse(event, admission->arena, refusal.cause, refusal.error.message, error);
    }
    return narrowed ? event_narrow(event, admission->arena, PRIVILEGE_USER, error) : 0;
}

int perf_admit_holding(struct machine *machine, struct arena *arena, event_list *events,
                       struct target target, id_list *held, tally_error *error)
{
    struct admission admission = {machine, arena, target, held};
    VECTOR_EACH (event, events)
        if (admit_event(&admission, event, error))
            return -1;
    return 0;
}

int perf_admit(struct machine *machine, struct arena *arena, event_list *events,
               struct target target, tally_error *error)
{
    return perf_admit_holding(machine, arena, events, target, NULL, error);
}
