/*
 * A pipe for a command's output, which Tally empties. Programs know /dev/null, and some then skip
 * their work, as GNU grep does after its first match.
 */
#ifndef RUN_DRAIN_H
#define RUN_DRAIN_H

#include "base/error.h"
#include "base/text.h"

enum {
    DRAIN_TAIL_SIZE = 4096
};

struct drain {
    int source, sink; /* the command writes to the sink */
    int null;         /* /dev/null, or -1 if the tail is kept */
    size_t capacity, tail_length;
    char tail[DRAIN_TAIL_SIZE]; /* the last bytes that came */
};

int drain_open(struct drain *drain, bool keeps_tail, tally_error *error);
void drain_close(struct drain *drain);

enum drain_flow {
    DRAIN_DRY,
    DRAIN_TRICKLING,
    DRAIN_FLOODING /* a pause would make the command wait */
};

/* Takes what the pipe holds. */
enum drain_flow drain_empty(struct drain *drain);

#endif
