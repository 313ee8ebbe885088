/* The kernel gives one errno for many causes, so each is told apart by a simpler open. */
#include "backend/perf/syscall.h"

#define REFUSE(refusal, why, ...)                                                                  \
    ((refusal)->cause = (why), error_format(&(refusal)->error, (refusal)->error.code, __VA_ARGS__))

static bool is_denial(int code)
{
    return code == EACCES || code == EPERM;
}

static bool needs_whole_cpu(const struct event_part *part, struct target target)
{
    return target.thread == -1 || part->any_thread;
}

static void blame_paranoia(int paranoid, const struct event_part *part, struct target target,
                           struct refusal *refusal)
{
    bool whole_cpu = needs_whole_cpu(part, target);
    int level = whole_cpu ? 0 : part->exclude_kernel ? 2 : 1;
    static const char *const subjects[] = {"counting whole CPUs", "counting in the kernel",
                                           "all counting"};
    /* The level that Debian adds yields to CAP_SYS_ADMIN alone. */
    REFUSE(refusal, TALLY_CAUSE_DENIED,
           "perf_event_paranoid is %d, which forbids %s; run 'sudo sysctl "
           "kernel.perf_event_paranoid=%d', or run with %s",
           paranoid, subjects[level], level, paranoid > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
}

static void blame_security_module(struct refusal *refusal)
{
    REFUSE(refusal, TALLY_CAUSE_DENIED,
           "the kernel denies it for another reason than perf_event_paranoid; run with "
           "CAP_SYS_ADMIN, or see the SELinux or AppArmor log");
}

/* Not even a dummy event on this thread opens, and `code` is why. */
static void explain_total_refusal(const struct host_access *access, const struct event_part *part,
                                  struct target target, int code, struct refusal *refusal)
{
    if (!access->has_perf_event || (code == ENOSYS && !access->seccomp))
        REFUSE(refusal, TALLY_CAUSE_UNSUPPORTED,
               "this kernel or sandbox has no perf_event_open; use one with CONFIG_PERF_EVENTS");
    else if (access->seccomp && code != EACCES)
        REFUSE(refusal, TALLY_CAUSE_DENIED,
               "a seccomp filter blocks perf_event_open; allow that call, as with 'docker run "
               "--cap-add PERFMON'");
    else if (access->paranoid > 2)
        blame_paranoia(access->paranoid, part, target, refusal);
    else
        blame_security_module(refusal);
}

static void explain_denial(const struct host_access *access, const struct event_part *part,
                           struct target target, struct refusal *refusal)
{
    struct target any_cpu = {.thread = -1, .cpu = target.cpu < 0 ? 0 : target.cpu, .cgroup = -1};
    bool whole_cpu = needs_whole_cpu(part, target);
    if (target.thread > 0 && is_denial(perf_try_dummy(target, false)))
        REFUSE(refusal, TALLY_CAUSE_DENIED,
               "you may not trace task %d; run as its owner, or with CAP_PERFMON", target.thread);
    else if (access->paranoid > (whole_cpu ? 0 : 1) &&
             is_denial(perf_try_dummy(whole_cpu ? any_cpu : TARGET_SELF, !part->exclude_kernel)))
        blame_paranoia(access->paranoid, part, target, refusal);
    else
        blame_security_module(refusal);
}

static void explain_rejection(const struct event_part *part, struct target target, int code,
                              struct refusal *refusal)
{
    bool narrowed = part->exclude_kernel || part->exclude_user;
    const char *reason = NULL;
    if (part->kind == PMU_BREAKPOINT)
        reason = code == ENOSPC ? "all of the CPU's breakpoint registers are in use; watch fewer "
                                  "addresses"
                                : "the CPU cannot watch that address, length and kind of access; "
                                  "align the address to the length, and try :rw or :w";
    else if (code == ENXIO && part->kind == PMU_CORE)
        reason = "it needs an extra register that the kernel cannot reach, as in most virtual "
                 "machines; count on bare metal";
    else if (code == EBUSY)
        reason = "another program has exclusive use of the counters; try again when it has ended";
    else if (target.cgroup >= 0 && perf_try_dummy(target, false))
        reason = "that cgroup lacks the perf_event controller, which comes with any other; write "
                 "+pids to cgroup.subtree_control at the top";
    else if (narrowed && (part->kind == PMU_UNCORE || part->kind == PMU_THREAD))
        reason = "its PMU cannot tell user from kernel mode; leave out :u and :k";
    else if (code == ENOENT || code == EOPNOTSUPP || code == ENODEV)
        reason = "the kernel has no such event for this CPU; 'tally list' shows those it has";
    if (reason)
        REFUSE(refusal, TALLY_CAUSE_UNSUPPORTED, "%s", reason);
    else
        REFUSE(refusal, TALLY_CAUSE_UNSUPPORTED,
               "the kernel's driver rejects it (%s); check its fields with 'tally encode'",
               strerror(code));
}

/* Causes that lie in the process or the target, and in no event. */
static bool explain_failure(struct target target, int code, struct refusal *refusal)
{
    if (code == EMFILE || code == ENFILE)
        REFUSE(refusal, TALLY_CAUSE_NONE, "too many open files; raise the limit with 'ulimit -n'");
    else if (code == ENOMEM)
        REFUSE(refusal, TALLY_CAUSE_NONE, "the kernel has no memory for more counters");
    else if (code == ESRCH)
        REFUSE(refusal, TALLY_CAUSE_NONE, "task %d has ended", target.thread);
    else if (code == ENODEV && target.cpu >= 0 && perf_try_dummy(target, false) == ENODEV)
        REFUSE(refusal, TALLY_CAUSE_NOT_COUNTED, "CPU %d is offline", target.cpu);
    else
        return false;
    return true;
}

void perf_explain(struct machine *machine, const struct event_part *part, struct target target,
                  int code, struct refusal *refusal)
{
    /* Joining the group of a thread that has just ended can fail in other ways. */
    if (target.thread > 0 && code != ESRCH && perf_try_dummy(target, false) == ESRCH)
        code = ESRCH;
    *refusal = (struct refusal){.placement = NO_INDEX, .error.code = code};
    if (explain_failure(target, code, refusal))
        return;
    const struct host_access *access = host_access(machine->host);
    bool blocked = is_denial(code) || code == ENOSYS;
    int simplest = blocked ? perf_try_dummy(TARGET_SELF, false) : 0;
    if (part->kind == PMU_CORE && access->has_perf_event && !host_core_pmus(machine->host).count)
        REFUSE(refusal, TALLY_CAUSE_UNSUPPORTED, "%s",
               host_is_virtual(machine->host)
                   ? "this virtual machine has no hardware counters; give it a virtual PMU"
                   : "the kernel has no driver for this CPU's counters; try a newer kernel");
    else if (simplest)
        explain_total_refusal(access, part, target, simplest, refusal);
    else if (blocked)
        explain_denial(access, part, target, refusal);
    else
        explain_rejection(part, target, code, refusal);
}
