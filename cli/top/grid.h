/* The table page of the screen. */
#ifndef TOP_GRID_H
#define TOP_GRID_H

#include "top/view.h"

/* Draws from line `first` up to line `end`. Gives words for what is out of sight, perhaps none. */
struct scroll_words {
    char text[80];
} grid_draw(struct top_view *view, const struct top *top, int first, int end);

#endif
