/*
 * A way between `tally stat --regions` and the processes under it that needs no variable, path or
 * descriptor, since programs drop all three. It is two System V segments: one with the settings,
 * and one where a process reports that it could not count. Their ids travel in RLIMIT_LOCKS, which
 * every process inherits and Linux does not enforce.
 */
#ifndef REGION_CHANNEL_H
#define REGION_CHANNEL_H

#include "base/arena.h"
#include "base/text.h"
#include "base/vector.h"

#include <sys/resource.h>

/* The launcher's side. */

struct region_channel {
    int *loss; /* NULL if the system has no such segments */
    char *settings;
    struct rlimit64 old_limit;
};

/* For the processes that are started from now on. `settings` are as in an environment. */
void channel_open(struct region_channel *channel, const string_list *settings);
/* The errno value that some process reported, or 0. */
int channel_close(struct region_channel *channel);

/* The side of a program with markers. */

/* Whether a launcher waits for this process's regions. */
bool channel_attach(void);
void channel_detach(void);
/* The launcher's value of a variable. NULL if it has none, or is another user's. */
const char *channel_setting(struct arena *arena, const char *variable);
/* Makes no system call, so it works in any sandbox. */
void channel_report_loss(int code);

#endif
