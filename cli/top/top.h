/* The state of tally top, which the keys change and the screen shows. */
#ifndef TOP_TOP_H
#define TOP_TOP_H

#include "run/loop.h"
#include "top/log.h"
#include "top/sheet.h"

enum page {
    PAGE_TABLE,
    PAGE_GROUPS,
    PAGE_HELP
};

struct top {
    struct arena *arena;
    struct top_subject subject;
    top_group_list groups;
    size_t group;
    uint64_t intervals_left; /* 0 for no end */

    struct loop loop;
    int timer;
    struct top_counting counting; /* zeroed if the group could not be opened */
    struct sheet sheet;
    struct sheet_choices choices;
    struct log log;

    /* Presents the last interval, on the screen or as plain rows. */
    int (*show)(struct top *top, tally_error *error);
    void *presenter;
    bool interactive, paused;
    tally_error trouble; /* the screen shows its message until the next key */
};

/* Stops counting the present group, and starts this one. */
int top_switch_group(struct top *top, size_t group, tally_error *error);
/* Makes the sheet again from the last interval, after a change of the choices. */
void top_refill(struct top *top);

/* Opens the first group and the timer. */
int top_open(struct top *top, tally_error *error);
/* Call it even if top_open failed. */
int top_close(struct top *top, tally_error *error);

#endif
