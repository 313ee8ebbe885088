#include "self/thread_counters.h"

#include "backend/perf/syscall.h"
#include "self/streams.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As the kernel writes it. */
struct group_reading {
    uint64_t member_count, enabled, running;
    uint64_t counts[THREAD_PLAN_MOST_MEMBERS];
};

static const struct thread_plan_group *origin_of(const struct thread_counters *thread,
                                                 const struct open_group *group)
{
    return &thread->plan->groups.items[thread->origins[group - thread->groups]];
}

static void add_group(struct thread_counters *thread, size_t origin)
{
    const struct thread_plan_group *wanted = &thread->plan->groups.items[origin];
    struct open_counter *members = thread->counters + thread->counter_count;
    for (size_t i = 0; i < wanted->members.count; i++) {
        size_t sum = wanted->members.items[i].sum;
        members[i] = (struct open_counter){
            .sum = (uint32_t)sum, .descriptor = -1, .is_needed = sum != NO_INDEX};
        for (size_t earlier = 0; earlier < i; earlier++)
            members[i].adds |= members[earlier].sum == members[i].sum;
    }
    thread->origins[thread->groups_end - thread->groups] = origin;
    *thread->groups_end++ = (struct open_group){members, .count = wanted->members.count};
    thread->counter_count += wanted->members.count;
}

bool thread_counters_make(struct thread_counters *thread, struct arena *arena,
                          const struct thread_plan *plan)
{
    size_t counters = 0;
    VECTOR_EACH (group, &plan->groups)
        counters += group->members.count;
    *thread = (struct thread_counters){
        .counters = ARENA_NEW(arena, struct open_counter, counters),
        .groups = ARENA_NEW(arena, struct open_group, plan->groups.count),
        .origins = ARENA_NEW(arena, size_t, plan->groups.count),
        .plan = plan,
        .trial_readings = ARENA_NEW(arena, struct reading, 2 * plan->sums.count),
        .trial_counts = ARENA_NEW(arena, uint64_t, plan->sums.count)};
    thread->paged_end = thread->counters;
    thread->unpaged = thread->groups_end = thread->groups;
    if (!thread->counters || !thread->groups || !thread->origins || !thread->trial_readings ||
        !thread->trial_counts)
        return false;
    for (int core = 1; core >= 0; core--)
        for (size_t i = 0; i < plan->groups.count; i++)
            if (plan->groups.items[i].is_core == core)
                add_group(thread, i);
    return true;
}

bool thread_counters_counts_quickly(const struct thread_counters *thread)
{
    VECTOR_EACH (sum, &thread->plan->sums)
        if (sum->groups.count + sum->elsewhere.count > 1)
            return false;
    for (size_t i = 0; i < thread->counter_count; i++)
        if (!thread->counters[i].is_needed || thread->counters[i].descriptor < 0)
            return false;
    return thread->plan->turn_count <= 1;
}

static void drop_pages(struct thread_counters *thread, bool unmap)
{
    for (size_t i = 0; i < thread->counter_count; i++) {
        if (thread->counters[i].page && unmap)
            munmap((void *)thread->counters[i].page, (size_t)getpagesize());
        thread->counters[i].page = NULL;
    }
    thread->paged_end = thread->counters;
    thread->unpaged = thread->groups;
}

static bool map_page(struct open_counter *counter)
{
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, counter->descriptor, 0);
    counter->page = page == MAP_FAILED ? NULL : page;
    return counter->page && counter->page->cap_user_rdpmc;
}

/* The kernel is asked first, since RDPMC faults on a counter that is not there. */
static bool pages_agree_with_kernel(const struct thread_counters *thread)
{
    enum {
        X86_FIXED_COUNTER = 1 << 30
    };
    struct reading *before = thread->trial_readings, *after = before + thread->plan->sums.count;
    uint64_t *counts = thread->trial_counts;
    if (thread_counters_read(thread, before))
        return false;
    /* A fixed counter counts instructions or cycles, so one that stays at 0 is not really there. */
    for (const struct open_counter *counter = thread->counters; counter < thread->paged_end;
         counter++)
        if (counter->page->index & X86_FIXED_COUNTER && !before[counter->sum].count)
            return false;
    if (!thread_counters_count_paged(thread, counts) || thread_counters_read(thread, after))
        return false;
    for (const struct open_counter *counter = thread->counters; counter < thread->paged_end;
         counter++)
        if (counts[counter->sum] < before[counter->sum].count ||
            counts[counter->sum] > after[counter->sum].count)
            return false;
    return true;
}

/* A hypervisor may serve the kernel's reads and not ours. A group that fails here will again. */
static void try_pages(struct thread_counters *thread)
{
    if (thread_counters_run(thread, NO_INDEX) || !pages_agree_with_kernel(thread))
        drop_pages(thread, true);
    thread_counters_stop(thread);
    thread_counters_reset(thread);
}

static void map_pages(struct thread_counters *thread)
{
    for (; thread->unpaged < thread->groups_end && origin_of(thread, thread->unpaged)->is_core;
         thread->unpaged++) {
        for (size_t i = 0; i < thread->unpaged->count; i++) {
            if (!map_page(thread->paged_end++)) {
                drop_pages(thread, true);
                return;
            }
        }
    }
}

static int explain(const struct thread_counters *thread, const struct event_part *part, int code,
                   tally_error *error)
{
    struct refusal refusal;
    perf_explain(thread->plan->machine, part, TARGET_SELF, code, &refusal);
    return FAIL(error, code, "%s", refusal.error.message);
}

/*
 * The program may have closed the descriptor, and got its number for a file or a pipe of its own.
 * So every use of it follows this check. It leaves errno alone.
 */
ALWAYS_INLINE bool is_still_open(const struct open_counter *counter)
{
    int saved = errno;
    uint64_t id = 0;
    if (counter->descriptor >= 0 && !ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &id))
        return id == counter->id;
    errno = saved;
    return false;
}

static int open_counter(struct open_counter *counter, struct perf_event_attr attr, int leader,
                        int descriptor_limit)
{
    int descriptor = streams_avoid(perf_open(&attr, TARGET_SELF, leader));
    if (descriptor < 0)
        return errno;
    int code = descriptor >= descriptor_limit                       ? EMFILE
               : ioctl(descriptor, PERF_EVENT_IOC_ID, &counter->id) ? errno
                                                                    : 0;
    if (code)
        close(descriptor);
    counter->descriptor = code ? -1 : descriptor;
    counter->base = counter->missed = 0;
    return code;
}

int thread_counters_open(struct thread_counters *thread, bool with_pages, int descriptor_limit,
                         tally_error *error)
{
    for (struct open_group *group = thread->groups; group < thread->groups_end; group++) {
        group->enabled = group->running = 0;
        for (size_t i = 0; i < group->count; i++) {
            const struct thread_plan_counter *wanted = &origin_of(thread, group)->members.items[i];
            int code = open_counter(&group->members[i], wanted->attr,
                                    i ? group->members[0].descriptor : -1, descriptor_limit);
            if (!code)
                continue;
            thread_counters_close(thread, true);
            if (error)
                explain(thread, wanted->part, code, error);
            return code;
        }
    }
    if (CPU_READS_COUNTERS && with_pages && thread->plan->allows_pages &&
        thread_counters_counts_quickly(thread))
        map_pages(thread);
    if (thread_counters_has_pages(thread))
        try_pages(thread);
    return 0;
}

void thread_counters_close_descriptors(struct thread_counters *thread)
{
    for (size_t i = thread->counter_count; i--;) {
        if (is_still_open(&thread->counters[i]))
            close(thread->counters[i].descriptor);
        thread->counters[i].descriptor = -1;
    }
}

void thread_counters_close(struct thread_counters *thread, bool unmap)
{
    drop_pages(thread, unmap);
    thread_counters_close_descriptors(thread);
}

static int control(const struct open_group *group, bool run)
{
    unsigned request = run ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    if (!is_still_open(group->members))
        return EBADF;
    return ioctl(group->members[0].descriptor, request, 0) ? errno : 0;
}

/* The core groups start last and stop first, so that they see the least of this. */
int thread_counters_run(struct thread_counters *thread, size_t turn)
{
    int code = 0;
    for (struct open_group *group = thread->groups_end; !code && group > thread->groups; group--) {
        const struct thread_plan_group *origin = origin_of(thread, group - 1);
        code = control(group - 1, turn == NO_INDEX || !origin->is_core || origin->turn == turn);
    }
    return code;
}

int thread_counters_stop(struct thread_counters *thread)
{
    int code = 0;
    for (struct open_group *group = thread->groups; !code && group < thread->groups_end; group++)
        code = control(group, false);
    return code;
}

/* Leaves errno alone. Unlike read(), it is no cancellation point. */
ALWAYS_INLINE int read_group(const struct open_group *group, struct group_reading *reading)
{
    if (!is_still_open(group->members))
        return EBADF;
    int saved = errno;
    size_t size = offsetof(struct group_reading, counts) + group->count * sizeof(uint64_t);
    long length = syscall(SYS_read, group->members[0].descriptor, reading, size);
    if (length == (long)size && reading->member_count == group->count)
        return 0;
    /* A pinned group that has lost its counters reads as empty. */
    int code = length < 0 ? errno : length ? EBADF : EBUSY;
    errno = saved;
    return code ? code : EIO;
}

bool thread_counters_count_unpaged(const struct thread_counters *thread, uint64_t *counts)
{
    for (const struct open_group *group = thread->unpaged; group < thread->groups_end; group++) {
        struct group_reading reading;
        if (read_group(group, &reading) ||
            reading.enabled - reading.running != group->members[0].missed)
            return false;
        for (size_t i = 0; i < group->count; i++)
            counter_store(&group->members[i], reading.counts[i], counts);
    }
    return true;
}

static void add_to_sums(const struct open_group *group, const struct group_reading *reading,
                        struct reading *readings)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct open_counter *counter = &group->members[i];
        if (!counter->is_needed)
            continue;
        struct reading *sum = &readings[counter->sum];
        sum->count += reading->counts[i] - counter->base;
        if (counter->adds)
            continue;
        /* Core types take turns at the thread, and are all enabled throughout. */
        sum->enabled = reading->enabled - group->enabled;
        sum->running += reading->running - group->running;
    }
}

int thread_counters_read(const struct thread_counters *thread, struct reading *readings)
{
    const struct thread_plan *plan = thread->plan;
    uint64_t running[THREAD_PLAN_MOST_SUMS];
    memset(readings, 0, plan->sums.count * sizeof *readings);
    for (size_t i = 0; i < plan->groups.count; i++) {
        struct group_reading reading;
        int code = read_group(&thread->groups[i], &reading);
        if (code)
            return code;
        add_to_sums(&thread->groups[i], &reading, readings);
        running[thread->origins[i]] = reading.running - thread->groups[i].running;
    }
    for (size_t i = 0; i < plan->sums.count; i++)
        VECTOR_EACH (group, &plan->sums.items[i].elsewhere)
            readings[i].enabled -=
                running[*group]; /* NOLINT(clang-analyzer-core.*): all are read */
    return 0;
}

/* The kernel's own reset leaves the times, so the present values are remembered instead. */
int thread_counters_reset(struct thread_counters *thread)
{
    for (struct open_group *group = thread->groups_end; group > thread->groups;) {
        struct group_reading reading;
        int code = read_group(--group, &reading);
        if (code)
            return code;
        group->enabled = reading.enabled;
        group->running = reading.running;
        for (size_t i = 0; i < group->count; i++) {
            group->members[i].base = reading.counts[i];
            group->members[i].missed = reading.enabled - reading.running;
        }
    }
    return 0;
}

void thread_counters_discount(struct thread_counters *thread, size_t sum, uint64_t amount)
{
    for (size_t i = 0; i < thread->counter_count; i++) {
        if (thread->counters[i].sum == sum) {
            thread->counters[i].base += amount;
            return;
        }
    }
}

const char *thread_counters_failure_reason(int code)
{
    switch (code) {
    case EMFILE:
    case ENFILE:
        return "too few descriptors were left for this thread's counters; raise 'ulimit -n'";
    case EBUSY:
        return "a pinned event lost its counter; pin fewer events";
    case EBADF:
        return "the program closed the descriptors of its counters while they counted, or forbade "
               "their use; leave them open";
    case EACCES:
    case EPERM:
        return "the kernel denied this thread its counters; 'tally doctor' says why";
    default:
        return "the kernel refused this thread's counters; count fewer events";
    }
}
