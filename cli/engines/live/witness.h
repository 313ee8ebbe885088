/*
 * The kernel stops counting a task that gains privileges in an exec, and says nothing. A counter of
 * page faults beside the user's shows it, since no program starts without one.
 */
#ifndef ENGINES_LIVE_WITNESS_H
#define ENGINES_LIVE_WITNESS_H

#include "engines/live/rows.h"
#include "run/launch.h"

struct testimony {
    uint64_t faults, nanoseconds;
};

/* Counts a kind of user-mode fault from the thread's exec on, children included. -1 on failure. */
int witness_open(int thread, uint64_t config);
bool witness_read(int witness, struct testimony *testimony);

/* Takes from a row's counts the trust that the command's escape has cost them. */
void witness_judge(int witness, const struct launch *command, struct rows *rows,
                   const struct selection *selection, struct result_row *row);

#endif
