/* What a process's threads share for their regions. */
#ifndef REGION_PROCESS_H
#define REGION_PROCESS_H

#include "region/format.h"
#include "self/thread_plan.h"

enum process_mode {
    PROCESS_IDLE, /* nothing was asked for, or it cannot be done */
    PROCESS_SIMULATED,
    PROCESS_COUNTING
};

/* Reads the environment and finds out what can be counted. Call it once, before the rest. */
enum process_mode process_start(void);
enum process_mode process_mode(void);
/* Why the process is idle. */
const tally_error *process_failure(void);
const struct thread_plan *process_plan(void);

/* Held by whoever changes the list of threads, or opens or closes descriptors. */
void process_lock(void);
void process_unlock(void);
/* The forking thread holds the lock from the first to the second. */
void process_begin_fork(void);
void process_end_fork(void);
bool process_is_forking(void);

/* These need the lock. */

/* The child is to have a file of its own. */
void process_enter_child(void);
/* Closes the descriptors of the plan's trial. It is quickest once a thread has opened its own. */
void process_end_trial(void);
void process_close_descriptor(void);
/* Leaves the process idle. No thread may still have regions. */
void process_free(void);

/* Records that some calls could not be counted. */
void process_report_loss(void);
void process_report_loss_unlocked(void);

/* A region's number, from 1; 0 if there are too many. */
uint32_t process_region_named(struct text name);
/* It lasts as long as the process. */
const char *process_region_name(uint32_t region);

/* A copy of `blank` in the file, or NULL if there is no room. */
struct region_record *process_add_record(const struct region_record *blank);

#endif
