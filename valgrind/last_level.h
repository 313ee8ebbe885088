/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The last-level cache. Its tags do not fit the host's own nearest caches, so requests wait in a
 * queue while the host fetches their sets.
 */
#ifndef VALGRIND_TOOL_LAST_LEVEL_H
#define VALGRIND_TOOL_LAST_LEVEL_H

#include "engines/sim/table_format.h"

#include <pub_tool_basics.h>

void last_level_create(struct cache_shape shape);
void last_level_request(ULong line, Bool with_next_line, struct sim_counts *counts);

/* Counts the requests that still wait. */
void last_level_serve(struct sim_counts *counts);

#endif
