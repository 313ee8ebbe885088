/*
 * Gives every run of a command the same standard input. A file is rewound. A pipe or a socket is
 * copied to a temporary file, and emptied only as far as a run has read the copy. A terminal cannot
 * be repeated, so runs get no input.
 */
#ifndef RUN_INPUT_H
#define RUN_INPUT_H

#include "base/error.h"

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A zeroed struct is ready. Share one between all runs, through launch_options. */
struct repeated_input {
    enum {
        INPUT_UNSEEN,
        INPUT_CLOSED,
        INPUT_TERMINAL,
        INPUT_FILE,
        INPUT_STREAM
    } kind;
    off_t start;     /* in a file */
    int spool;       /* the copy of a stream */
    int feed[2];     /* the pipe from there to the run */
    int peephole[2]; /* tee() copies a pipe only into another */
    off_t spooled, fed, consumed;
    uint64_t due, pause; /* of the next look at how far the run has read; `due` is 0 for none */
    bool has_feed, feeding, exhausted;
};

void input_close(struct repeated_input *input);

/* For launch and loop. `descriptor` is the run's input, to be closed, or -1 for Tally's own. */
int input_begin(struct repeated_input *input, int *descriptor, tally_error *error);
/* What input_feed waits for; the descriptor is -1 for nothing. */
struct pollfd input_awaited(const struct repeated_input *input);
/* When to call it in any case; UINT64_MAX for never. */
uint64_t input_due(const struct repeated_input *input);
int input_feed(struct repeated_input *input, tally_error *error);
void input_end(struct repeated_input *input);

#endif
