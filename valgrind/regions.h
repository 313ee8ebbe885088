/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Named regions: the counts of one thread between two requests from libtally. */
#ifndef VALGRIND_TOOL_REGIONS_H
#define VALGRIND_TOOL_REGIONS_H

#include <pub_tool_basics.h>

void regions_start(void);
Bool regions_take_request(ThreadId thread, UWord *words, UWord *answer);

/* Open regions stay the parent's. */
void regions_enter_forked_child(void);

#endif
