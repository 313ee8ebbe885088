/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This process's side of the table. */
#ifndef VALGRIND_TOOL_TABLE_H
#define VALGRIND_TOOL_TABLE_H

#include "engines/sim/table_format.h"

#include <pub_tool_basics.h>

extern struct sim_table *table;
extern struct sim_entry *this_process;

Bool table_take_option(const HChar *option);

/* Maps the table, and arranges for the programs that this one execs to find it. */
void table_open(void);
void table_enter_forked_child(void);

/* Never fails: a full table gives a private entry, and Tally sees the overflow. */
struct sim_entry *table_claim(enum sim_entry_kind kind, const HChar *name);
void table_rename(struct sim_entry *entry, const HChar *name);

static inline Bool is_wanted(enum sim_event event)
{
    return (table->wanted_events >> event & 1) != 0;
}

#endif
