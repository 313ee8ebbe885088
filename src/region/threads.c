/* A thread's regions are set up at its first marker, and taken down as it ends or forks. */
#include "region/channel.h"
#include "region/guard.h"
#include "region/process.h"
#include "region/simulator.h"
#include "region/thread.h"
#include "self/streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

_Thread_local bool thread_is_simulated __attribute__((tls_model("initial-exec")));
struct fork_mask fork_mask;

static pthread_key_t exit_key;
static _Atomic bool has_exit_key, is_exiting, is_unloading;

/* Under the process's lock. */
static struct {
    struct region_thread *running;
    struct region_thread *resting; /* have ended, and leave their shared records to later ones */
    struct region_thread *parents; /* as they were at the fork that made this process */
    /* Its counters stay open, or each short-lived thread would wait for the kernel's last close. */
    struct region_thread *last_ended;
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

static void retire_last_ended(void)
{
    struct region_thread *thread = threads.last_ended;
    threads.last_ended = NULL;
    if (!thread)
        return;
    thread_counters_close(thread->counters, true);
    if (thread->id) {
        thread_free(thread);
        return;
    }
    for (uint32_t i = 0; i < thread->capacity; i++)
        if (thread->known[i])
            calls_forget(thread->known[i]);
    thread->markers = (struct marker_count){0};
    thread->stray_ends = 0;
    thread->is_ending = false;
    push(&threads.resting, thread);
}

static void leave(void *state)
{
    struct region_thread *thread = state;
    if (!fork_mask.bits)
        return;
    /* It waits one round, for markers in the program's own destructors. */
    if (!thread->is_ending) {
        thread->is_ending = true;
        pthread_setspecific(exit_key, thread);
        return;
    }
    current_thread = NULL;
    struct guard guard = guard_enter();
    process_lock();
    retire_last_ended();
    threads.last_ended = take(&threads.running, thread);
    process_unlock();
    guard_leave(guard);
}

static void note_exit(void)
{
    is_exiting = true;
}

/* At an exit, note_exit runs before this. When a plug-in is unloaded, it runs after. */
__attribute__((destructor)) static void note_unloading(void)
{
    is_unloading = !is_exiting;
}

static void free_all(struct region_thread **list)
{
    while (*list) {
        thread_counters_close((*list)->counters, true);
        thread_free(take(list, *list));
    }
}

/*
 * An exit looks the same if the first marker came before main. So whatever another thread could
 * still be using in a marker stays in memory.
 */
static void release_everything(struct region_thread *own)
{
    retire_last_ended();
    free_all(&threads.resting);
    free_all(&threads.parents);
    if (own) {
        thread_counters_close(own->counters, true);
        thread_free(take(&threads.running, own));
    }
    for (struct region_thread *thread = threads.running; thread; thread = thread->next) {
        thread_counters_stop(thread->counters);
        thread_counters_close_descriptors(thread->counters);
    }
    process_close_descriptor();
    if (threads.running)
        return;
    process_free();
    calibrate_forget();
}

/* A plug-in with the library inside may be unloaded before its threads end, and many times. */
__attribute__((destructor(101))) static void unload(void)
{
    if (atomic_exchange(&has_exit_key, false))
        pthread_key_delete(exit_key);
    if (!is_unloading)
        return;
    struct guard guard = guard_enter();
    if (fork_mask.bits) {
        process_lock();
        release_everything(guard.thread);
        process_unlock();
    }
    channel_detach();
    guard.thread = inheritance = NULL;
    guard_leave(guard);
}

/* Most children go on to exec, so this only lets go of what counts the parent. */
static void enter_child(void)
{
    if (!process_is_forking())
        return;
    struct guard guard = guard_enter();
    if (threads.last_ended)
        push(&threads.running, threads.last_ended);
    threads.last_ended = NULL;
    while (threads.running) {
        thread_counters_close(threads.running->counters, false);
        push(&threads.parents, take(&threads.running, threads.running));
    }
    while (threads.resting)
        push(&threads.parents, take(&threads.resting, threads.resting));
    threads.started = 0;
    if (guard.thread) {
        inheritance = guard.thread;
        guard.thread = NULL;
        if (has_exit_key)
            pthread_setspecific(exit_key, NULL);
    }
    fork_mask.bits = UINTPTR_MAX;
    process_enter_child();
    process_end_fork();
    guard_leave(guard);
}

static void inherit_open_calls(struct region_thread *thread)
{
    for (uint32_t i = 0; inheritance && i < inheritance->capacity; i++) {
        const struct thread_region *old = inheritance->known[i];
        uint64_t calls = old ? calls_count(old) + old->parents_calls : 0;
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
    struct region_thread *thread = NULL;
    process_lock();
    if (process_mode() == PROCESS_COUNTING)
        thread = threads.resting ? take(&threads.resting, threads.resting) : create();
    if (thread)
        push(&threads.running, thread);
    else
        process_report_loss_unlocked();
    process_unlock();
    if (!thread)
        return NULL;
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    inherit_open_calls(thread);
    sample_open(thread);
    process_lock();
    process_end_trial();
    process_unlock();
    return thread;
}

static void start_process(void)
{
    unsigned reserved = streams_reserve();
    enum process_mode mode = process_start();
    streams_release(reserved);
    if (mode == PROCESS_IDLE) {
        __atomic_store_n(&tally_regions_wanted, 0, __ATOMIC_RELAXED);
    } else if (mode == PROCESS_SIMULATED) {
        thread_is_simulated = true;
        simulator_calibrate();
    } else {
        __atomic_store_n(&fork_mask.bits, UINTPTR_MAX, __ATOMIC_RELAXED);
        madvise(&fork_mask, sizeof fork_mask, MADV_WIPEONFORK);
        pthread_atfork(process_begin_fork, process_end_fork, enter_child);
        has_exit_key = !pthread_key_create(&exit_key, leave);
        atexit(note_exit);
    }
}

struct region_thread *threads_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (guard_is_inside())
        return NULL;
    /* A fork handler of the program's may come before the library's. */
    if (!__atomic_load_n(&fork_mask.bits, __ATOMIC_RELAXED))
        enter_child();
    struct guard guard = guard_enter();
    pthread_once(&once, start_process);
    /* Each thread waits here first, since a call that ended before calibration would keep its
     * overhead. */
    thread_is_simulated = process_mode() == PROCESS_SIMULATED;
    guard.thread = NULL;
    if (fork_mask.bits) {
        guard.thread = start();
    } else if (process_mode() == PROCESS_COUNTING) {
        /* After a bare clone, locks may be held by threads that the child does not have. */
        process_report_loss_unlocked();
        __atomic_store_n(&tally_regions_wanted, 0, __ATOMIC_RELAXED);
    }
    guard_leave(guard);
    return guard.thread;
}

int tally_regions_check(tally_error *error)
{
    struct region_thread *thread =
        current_thread && fork_mask.bits ? current_thread : threads_enter();
    if (thread && thread->failure)
        return FAIL(error, thread->failure, "%s", thread_counters_failure_reason(thread->failure));
    if (thread)
        return thread_plan_check(process_plan(), false, error);
    if (process_mode() == PROCESS_IDLE)
        return FAIL(error, process_failure()->code, "%s", process_failure()->message);
    if (thread_is_simulated)
        return 0;
    return fork_mask.bits ? FAIL_NO_MEMORY(error)
                          : FAIL(error, ENOTSUP,
                                 "this process was made by clone or _Fork, so its regions cannot "
                                 "be counted; use fork");
}
