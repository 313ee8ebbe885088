/* Draws tally top with curses. */
#ifndef TOP_VIEW_H
#define TOP_VIEW_H

#include "top/top.h"

struct top_view {
    enum page page;
    size_t first_line, first_column; /* of the table */
    size_t pointed_group, first_help_line;
    bool reveal_sorted; /* scroll to the sorted column at the next drawing */
    bool unicode;
    size_t page_height;  /* lines that scroll, as last drawn */
    size_t number_width; /* only grows within a group, so that columns stay still */
};

/* Call it once curses has started. */
void view_begin(struct top_view *view);
/* Also brings the scroll positions within bounds. */
void view_draw(struct top_view *view, const struct top *top);

#endif
