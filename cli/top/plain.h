/* tally top into a pipe or a file: rows of text, or the result's CSV or JSON Lines. */
#ifndef TOP_PLAIN_H
#define TOP_PLAIN_H

#include "top/top.h"

int plain_run(struct top *top, const struct output_options *options, tally_error *error);

#endif
