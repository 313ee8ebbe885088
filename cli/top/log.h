/* The CSV log of tally top. A file holds one group, since sums over its intervals must add up. */
#ifndef TOP_LOG_H
#define TOP_LOG_H

#include "top/counting.h"
#include "write/writer.h"

/* Set `arena`, and perhaps `path`. */
struct log {
    struct arena *arena;
    const char *path, *first_path;
    bool opened, on;
    size_t group; /* of the file, once it has an interval */
    struct output output;
    struct result_writer writer;
};

int log_toggle(struct log *log, tally_error *error);
/* Adds the counting's last interval, if the log is on. A failure turns it off. */
int log_write(struct log *log, struct top_counting *counting, size_t group, tally_error *error);
int log_close(struct log *log, tally_error *error);

#endif
