/* The signals that Tally takes through its loop, so that it can always finish its result. */
#ifndef RUN_SIGNALS_H
#define RUN_SIGNALS_H

#include "base/error.h"

#include <stdbool.h>

/* Blocks them. May be called again. */
int signals_catch(tally_error *error);
/* Readable when one waits. */
int signals_descriptor(void);
/*
 * Takes those that wait, and passes on to `child`, unless it is 0, what it has not had itself.
 * Returns whether one of them asked Tally to end.
 */
bool signals_take(int child);
/* The first signal that asked Tally to end, or 0. Whoever repeats runs should stop at one. */
int signals_interruption(void);
/* In a child: as they were when Tally started. */
void signals_restore(void);

#endif
