/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This process's side of the ledger. */
#ifndef VALGRIND_TOOL_LEDGER_H
#define VALGRIND_TOOL_LEDGER_H

#include "engines/sim/ledger_format.h"

#include <pub_tool_basics.h>

extern struct ledger *ledger;
extern struct ledger_entry *this_process;

Bool ledger_take_option(const HChar *option);

/* Maps the ledger, and arranges for the programs that this one execs to find it. */
void ledger_open(void);
void ledger_enter_forked_child(void);

/* Never fails: a full ledger gives a private entry, and Tally sees the overflow. */
struct ledger_entry *ledger_claim(enum ledger_entry_kind kind, const HChar *name);
void ledger_rename(struct ledger_entry *entry, const HChar *name);

static inline Bool is_wanted(enum sim_event event)
{
    return (ledger->wanted_events >> event & 1) != 0;
}

#endif
