/* tally top on a terminal: curses, the keys and resizing. */
#ifndef TOP_SCREEN_H
#define TOP_SCREEN_H

#include "top/top.h"

/* Whether standard output is a terminal that can place its cursor. */
bool screen_is_possible(void);
/* Leaves the terminal as it found it. */
int screen_run(struct top *top, tally_error *error);

#endif
