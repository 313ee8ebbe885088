/* The perf_event back end: a slice is one kernel group, read in one call. */
#include "backend/perf/syscall.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The words of a group's reading, before one count for each member. */
enum {
    WORD_MEMBERS,
    WORD_ENABLED,
    WORD_RUNNING,
    HEADER_WORDS
};

/* An inherited group cannot be read while a child is half way through copying or closing it. */
enum {
    FIRST_WAIT_MICROSECONDS = 50,
    LONGEST_WAIT_MICROSECONDS = 500000
};

struct perf_backend {
    struct backend backend;
    struct machine *machine;
};

struct backend_group {
    size_t count;
    int *descriptors;
    int winder; /* of a cgroup's clock, or -1 */
    bool is_running;
    uint64_t words[];
};

static void close_group(struct backend_group *group)
{
    while (group->count)
        close(group->descriptors[--group->count]);
    if (group->winder >= 0)
        close(group->winder);
    free(group);
}

static struct backend_group *allocate_group(size_t members)
{
    size_t words = HEADER_WORDS + members;
    struct backend_group *group =
        calloc(1, sizeof *group + words * sizeof(uint64_t) + members * sizeof(int));
    if (group)
        *group = (struct backend_group){.descriptors = (int *)(group->words + words), .winder = -1};
    return group;
}

static int open_member(const struct backend *backend, const struct event_part *part,
                       struct target target, int leader, bool pinned)
{
    struct perf_event_attr attr;
    perf_attr_of(part, &attr);
    attr.read_format = READ_FORMAT_TIMED_GROUP;
    attr.precise_ip = 0; /* it places samples, and x86 refuses it without them */
    attr.inherit = target.thread >= 0 && backend->options.inherit;
    /* The leader starts, stops and pins the whole group. */
    attr.disabled = leader < 0;
    attr.pinned = leader < 0 && pinned;
    attr.enable_on_exec = leader < 0 && target.thread >= 0 && backend->options.start_on_exec;
    return perf_open(&attr, target, leader);
}

static void refuse_member(struct machine *machine, const struct event_part *part,
                          struct target target, size_t member, struct refusal *refusal)
{
    int code = errno;
    perf_explain(machine, part, target, code, refusal);
    bool group_is_full = member && part->kind != PMU_BREAKPOINT &&
                         (code == EINVAL || code == ENOSPC || code == E2BIG);
    if (group_is_full)
        error_format(&refusal->error, code, "the kernel refused these events as one group");
    else
        refusal->placement = member;
}

/*
 * Linux 6.12 and later start a cgroup's clock on a CPU only at a switch between cgroups. Until then
 * its events' times stand still, except that they leap to the present whenever a further event is
 * enabled. So a dummy is enabled first, to take the leap over the past, and again before the times
 * matter.
 */
static bool open_winder(struct machine *machine, struct backend_group *group, struct target target,
                        struct refusal *refusal)
{
    struct event_part dummy = PERF_DUMMY_PART;
    group->winder = perf_open_alone(&dummy, target);
    if (group->winder >= 0 && !ioctl(group->winder, PERF_EVENT_IOC_ENABLE, 0))
        return true;
    refuse_member(machine, &dummy, target, 0, refusal);
    return false;
}

static int wind_clock(const struct backend_group *group, tally_error *error)
{
    if (group->winder >= 0 && group->is_running &&
        (ioctl(group->winder, PERF_EVENT_IOC_DISABLE, 0) ||
         ioctl(group->winder, PERF_EVENT_IOC_ENABLE, 0)))
        return FAIL(error, errno, "cannot update its cgroup's clock: %s", strerror(errno));
    return 0;
}

static struct backend_group *open_group(struct backend *backend, const struct selection *selection,
                                        const struct slice *slice, struct target target,
                                        struct refusal *refusal)
{
    struct backend_group *group = allocate_group(slice->placements.count);
    if (!group) {
        *refusal = (struct refusal){.placement = NO_INDEX};
        error_format(&refusal->error, ENOMEM, "out of memory");
        return NULL;
    }
    struct machine *machine = ((struct perf_backend *)backend)->machine;
    bool pinned = slice_is_pinned(selection, slice);
    VECTOR_EACH (placement, &slice->placements) {
        const struct event_part *part = placed_part(selection, placement);
        int leader = group->count ? group->descriptors[0] : -1;
        int descriptor = open_member(backend, part, target, leader, pinned);
        if (descriptor < 0) {
            refuse_member(machine, part, target, group->count, refusal);
            close_group(group);
            return NULL;
        }
        group->descriptors[group->count++] = descriptor;
    }
    if (target.cgroup >= 0 && !open_winder(machine, group, target, refusal)) {
        close_group(group);
        return NULL;
    }
    return group;
}

static int control(struct backend_group *group, unsigned request, tally_error *error)
{
    if (ioctl(group->descriptors[0], request, 0))
        return FAIL(error, errno, "cannot start or stop its counter: %s", strerror(errno));
    group->is_running = request == PERF_EVENT_IOC_ENABLE;
    return 0;
}

static int start_group(struct backend_group *group, tally_error *error)
{
    return control(group, PERF_EVENT_IOC_ENABLE, error);
}

static int stop_group(struct backend_group *group, tally_error *error)
{
    return wind_clock(group, error) ? -1 : control(group, PERF_EVENT_IOC_DISABLE, error);
}

static int read_group(struct backend_group *group, struct reading *readings, tally_error *error)
{
    if (wind_clock(group, error))
        return -1;
    size_t size = (HEADER_WORDS + group->count) * sizeof(uint64_t);
    ssize_t length = read(group->descriptors[0], group->words, size);
    for (unsigned wait = FIRST_WAIT_MICROSECONDS;
         length < 0 && errno == ECHILD && wait < LONGEST_WAIT_MICROSECONDS; wait *= 2) {
        usleep(wait);
        length = read(group->descriptors[0], group->words, size);
    }
    if (length < 0)
        return FAIL(error, errno, "cannot read its counter: %s", strerror(errno));
    if (!length)
        return FAIL(error, EBUSY, "it is pinned and lost its counter; pin fewer events");
    /* A CPU that goes offline breaks its groups up. */
    if ((size_t)length != size)
        return BACKEND_GROUP_LOST;
    for (size_t i = 0; i < group->count; i++)
        readings[i] = (struct reading){group->words[HEADER_WORDS + i], group->words[WORD_ENABLED],
                                       group->words[WORD_RUNNING]};
    return 0;
}

static void destroy(struct backend *backend)
{
    free(backend);
}

struct backend *perf_backend_open(struct machine *machine, tally_error *error)
{
    static const struct backend_operations operations = {open_group, start_group, stop_group,
                                                         read_group, close_group, destroy};
    struct perf_backend *perf = malloc(sizeof *perf);
    if (!perf) {
        error_format(error, ENOMEM, "out of memory");
        return NULL;
    }
    *perf = (struct perf_backend){{.operations = &operations, .name = "perf"}, machine};
    return &perf->backend;
}
