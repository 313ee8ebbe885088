/* A thread's regions are set up at its first marker, and taken down as it ends or forks. */
#include "region/guard.h"
#include "region/process.h"
#include "region/simulator.h"
#include "region/thread.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

_Atomic bool threads_are_simulated;

static pthread_key_t exit_key;
static _Atomic bool has_exit_key;

/* Under the process's lock. */
static struct {
    struct region_thread *running;
    struct region_thread *resting; /* have ended, and leave their shared records to later ones */
    struct region_thread *parents; /* as they were at the fork that made this process */
    size_t started;
} threads;

/* In a child, what its first thread had before the fork. */
static _Thread_local struct region_thread *inheritance __attribute__((tls_model("initial-exec")));

static void push(struct region_thread **list, struct region_thread *thread)
{
    thread->previous = NULL;
    thread->next = *list;
    if (*list)
        (*list)->previous = thread;
    *list = thread;
}

static struct region_thread *take(struct region_thread **list, struct region_thread *thread)
{
    *(thread->previous ? &thread->previous->next : list) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    return thread;
}

static void forget_open_calls(struct region_thread *thread)
{
    for (uint32_t i = 0; i < thread->capacity; i++)
        if (thread->known[i])
            thread->known[i]->open_calls = thread->known[i]->ended_calls = 0;
    thread->markers = (struct marker_count){0};
    thread->stray_ends = 0;
}

static void leave(void *state)
{
    struct region_thread *thread = state;
    current_thread = NULL;
    struct guard guard = guard_enter();
    bool is_shared = !thread->id;
    forget_open_calls(thread);
    process_lock();
    thread_counters_close(thread->counters, false);
    take(&threads.running, thread);
    if (is_shared)
        push(&threads.resting, thread);
    process_unlock();
    if (!is_shared)
        thread_free(thread);
    guard_leave(guard);
}

/* A plug-in with the library inside may be unloaded before its threads end, and `leave` with it. */
__attribute__((destructor(101))) static void forget_exit_key(void)
{
    if (has_exit_key) {
        has_exit_key = false;
        pthread_key_delete(exit_key);
    }
}

/* Most children go on to exec, so this only lets go of what counts the parent. */
static void enter_child(void)
{
    int saved = errno;
    while (threads.running) {
        thread_counters_close(threads.running->counters, true);
        push(&threads.parents, take(&threads.running, threads.running));
    }
    while (threads.resting)
        push(&threads.parents, take(&threads.resting, threads.resting));
    threads.started = 0;
    if (current_thread) {
        inheritance = current_thread;
        current_thread = NULL;
        if (has_exit_key)
            pthread_setspecific(exit_key, NULL);
    }
    process_enter_child();
    process_unlock();
    errno = saved;
}

static void inherit_open_calls(struct region_thread *thread)
{
    for (uint32_t i = 0; inheritance && i < inheritance->capacity; i++) {
        const struct thread_region *old = inheritance->known[i];
        uint64_t calls = old ? old->open_calls + old->parents_calls : 0;
        struct thread_region *region = calls ? thread_entry(thread, i) : NULL;
        if (region)
            region->parents_calls = calls;
    }
    inheritance = NULL;
}

static struct region_thread *create(void)
{
    const struct thread_plan *plan = process_plan();
    struct region_thread *thread = thread_new(plan->sums.count);
    if (!thread)
        return NULL;
    thread->counters = ARENA_NEW(&thread->arena, struct thread_counters, 1);
    if (!thread->counters || !thread_counters_make(thread->counters, &thread->arena, plan)) {
        thread_free(thread);
        return NULL;
    }
    thread->id = threads.started++ < REGION_MOST_THREADS ? (int)syscall(SYS_gettid) : 0;
    return thread;
}

static struct region_thread *start(void)
{
    process_lock();
    struct region_thread *thread =
        threads.resting ? take(&threads.resting, threads.resting) : create();
    if (thread)
        push(&threads.running, thread);
    process_unlock();
    if (!thread)
        return NULL;
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    inherit_open_calls(thread);
    sample_open(thread);
    return thread;
}

static void start_process(void)
{
    enum process_mode mode = process_start();
    if (mode == PROCESS_IDLE) {
        __atomic_store_n(&tally_regions_wanted, 0, __ATOMIC_RELAXED);
        return;
    }
    pthread_atfork(process_lock, process_unlock, enter_child);
    if (mode == PROCESS_COUNTING) {
        has_exit_key = !pthread_key_create(&exit_key, leave);
        return;
    }
    threads_are_simulated = true;
    simulator_calibrate();
}

struct region_thread *threads_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (guard_is_inside())
        return NULL;
    struct guard guard = guard_enter();
    pthread_once(&once, start_process);
    if (process_mode() == PROCESS_COUNTING)
        guard.thread = start();
    guard_leave(guard);
    return guard.thread;
}

int tally_regions_check(tally_error *error)
{
    struct region_thread *thread = current_thread ? current_thread : threads_enter();
    if (thread && thread->failure)
        return FAIL(error, thread->failure, "%s", thread_counters_failure_reason(thread->failure));
    if (thread)
        return thread_plan_check(process_plan(), false, error);
    if (process_mode() == PROCESS_IDLE)
        return FAIL(error, process_failure()->code, "%s", process_failure()->message);
    return threads_are_simulated ? 0 : FAIL_NO_MEMORY(error);
}
