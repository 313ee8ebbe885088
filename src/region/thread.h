/*
 * One thread's regions. A marker whose region the thread knows takes the same instructions every
 * time, so its cost is measured once and subtracted. All other work is measured as it happens, and
 * taken off the counters.
 */
#ifndef REGION_THREAD_H
#define REGION_THREAD_H

#include "region/call_stack.h"
#include "region/format.h"
#include "self/thread_counters.h"
#include "tally/regions.h"

/* In a site that a plain function made. */
#define SITE_BY_NAME (TALLY_SITE_COMPUTED_ - 1)

enum thread_mode {
    THREAD_COUNTS, /* nothing has ever been off its counter, so counts are enough */
    THREAD_TIMES,  /* every reading comes from the kernel, with its times */
    THREAD_BLIND,  /* it has no counters, only calls and ticks */
    THREAD_MODE_COUNT
};

/* Why a marker leaves the quick path. */
enum detour {
    DETOUR_FIRST_USE, /* or a call within a call of the same region, which costs the same */
    DETOUR_BY_NAME,
    DETOUR_COUNT
};

enum marker_kind {
    MARKER_BEGIN,
    MARKER_END,
    MARKER_KIND_COUNT
};

/* What markers add to a sum, or to the ticks. */
struct marker_cost {
    int64_t own[DETOUR_COUNT];                       /* to their own region */
    int64_t outer[MARKER_KIND_COUNT];                /* to the regions around them */
    int64_t detour[DETOUR_COUNT][MARKER_KIND_COUNT]; /* on top of that, and of what is measured */
};

struct marker_count {
    int64_t begins, ends;
};

struct sample {
    uint64_t *counts;            /* one for each sum, then the ticks */
    struct reading *readings;    /* one for each sum, in THREAD_TIMES */
    struct marker_count markers; /* that the thread had passed */
};

struct thread_region {
    struct region_record *record; /* NULL until it is needed, and after a change of mode */
    /* The latest call, unless the region is idle. */
    bool is_idle;
    struct sample start;
    uintptr_t frame;
    /* An end marker in this stack frame, or a deeper one, belongs to that call. 0 while idle. */
    uintptr_t end_limit;
    uintptr_t any_frame; /* all ones if there are no earlier calls to choose from; else 0 */
    struct call_stack earlier;
    uint64_t parents_calls; /* were open at a fork, and end unseen in the child */
    int failure;            /* an errno value if a call lost its counters */
};

/* Stands for every region that a marker must first look up: it can neither begin nor end. */
extern const struct thread_region unready_region;

ALWAYS_INLINE void region_set_idle(struct thread_region *region)
{
    region->is_idle = true;
    region->end_limit = 0;
}

struct region_thread {
    /* By number. The first has those whose record is up to date, and else `unready_region`. */
    struct thread_region **ready, **known;
    uint32_t capacity;
    enum thread_mode mode;
    size_t sum_count;
    struct thread_counters *counters;
    struct marker_count markers;
    int64_t stray_ends; /* that ended no call */
    uint64_t tick_base;
    const struct marker_cost *costs; /* one for each sum, then the ticks */
    struct sample now, spare, after_change;
    struct region_record *spare_record; /* takes what finds no room in the file */

    int id, failure;
    bool is_calibrating, is_ending;
    struct map region_of_name;
    struct arena arena;
    struct region_thread *next, *previous;
};

/* NULL until the thread's first marker, and while it is being set up. */
extern _Thread_local struct region_thread *current_thread
    __attribute__((tls_model("initial-exec")));

/* thread.c: one thread's state. */

/* Zeroed but for its memory; NULL if there is none. */
struct region_thread *thread_new(size_t sum_count);
void thread_free(struct region_thread *thread);
/* The thread's entry for a region, made if need be. NULL when memory runs out. */
struct thread_region *thread_entry(struct region_thread *thread, uint32_t number);
/* The site's region, with a record. NULL if there are too many. */
struct thread_region *thread_find(struct region_thread *thread, tally_site *site);
/* Makes markers look their regions up again, and if `renew`, in new records. */
void thread_recheck_records(struct region_thread *thread, bool renew);
void thread_clear_totals(const struct region_thread *thread, struct region_record *record);
/* Zeroed, and written at once, so that no marker later takes a page fault on it. */
void *thread_memory(struct region_thread *thread, size_t count, size_t size);
bool thread_make_sample(struct region_thread *thread, struct sample *sample);

/* calls.c: calls that are open beneath the latest. The region must have a record. */

/* Makes way for a new call. */
void calls_push_latest(struct region_thread *thread, struct thread_region *region);
/* For an idle region: takes the record back to the ending call's start, and gives that. */
const struct sample *calls_pop(struct region_thread *thread, struct thread_region *region,
                               uintptr_t frame);
/* The starts of all open calls in turn, and then NULL. */
struct sample *calls_start(struct thread_region *region, size_t index);
uint64_t calls_count(const struct thread_region *region);
void calls_forget(struct thread_region *region);

/* sample.c: reading the counters. */

/* Opens the counters, and chooses the mode. */
void sample_open(struct region_thread *thread);
/* Takes any sample but that of a thread whose counts are enough. It may change the mode. */
void sample_slowly(struct region_thread *thread, struct sample *sample);
/* Takes what happened between two samples off the counters, with the detour's fixed cost. */
void sample_discount(struct region_thread *thread, const struct sample *from,
                     const struct sample *to, enum detour detour, enum marker_kind kind);

/* calibrate.c: the markers' cost in the thread's mode, measured once for each process. */
const struct marker_cost *calibrate(struct region_thread *thread);
void calibrate_forget(void);

/* threads.c: their life. */

extern _Thread_local bool thread_is_simulated __attribute__((tls_model("initial-exec")));

#ifdef __x86_64__
#define LARGEST_PAGE 4096
#else
#define LARGEST_PAGE 65536
#endif
/* All ones, in a page that the kernel zeroes in a child, also one that runs no fork handlers. */
extern struct fork_mask {
    _Alignas(LARGEST_PAGE) uintptr_t bits;
} fork_mask __attribute__((visibility("hidden")));

/* Sets the calling thread up. NULL if its regions are not counted, or are simulated. */
struct region_thread *threads_enter(void);

#endif
