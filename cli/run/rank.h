/* This process's place in a parallel job, as its launcher tells it in the environment. */
#ifndef RUN_RANK_H
#define RUN_RANK_H

#include "result/result.h"

/* A zeroed struct is a process outside any job. */
struct rank {
    bool known;
    int number;
    int count;              /* 0 if the launcher does not say */
    const char *job, *step; /* NULL likewise */
    bool shares_node; /* with an earlier rank, which counts what the whole node has in common */
};

struct rank rank_detect(void);
/* Puts the rank, the job and the host's name into a result, for `tally report` to merge by. */
void rank_label(const struct rank *rank, struct result *result);

/*
 * Replaces %r by the rank, %h by the host's name and %% by %. A file that other ranks would write
 * too gets the rank before its extension. NULL for NULL.
 */
const char *rank_own_path(const struct rank *rank, struct arena *arena, const char *pattern);

#endif
