/*
 * Gives every run of a command the same standard input. A file is rewound. A pipe is kept in a
 * temporary file as far as the runs read it. A terminal cannot be repeated, so runs get no input.
 */
#ifndef RUN_INPUT_H
#define RUN_INPUT_H

#include "base/error.h"

#include <poll.h>
#include <stdbool.h>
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
    off_t start; /* in a file */
    int spool, feed;
    off_t spooled, fed;
    bool feeding, exhausted;
};

void input_close(struct repeated_input *input);

/* For launch and loop. `descriptor` is the run's input, to be closed, or -1 for Tally's own. */
int input_begin(struct repeated_input *input, int *descriptor, tally_error *error);
/* What input_feed waits for; the descriptor is -1 for nothing. */
struct pollfd input_awaited(const struct repeated_input *input);
int input_feed(struct repeated_input *input, tally_error *error);
void input_end(struct repeated_input *input);

#endif
