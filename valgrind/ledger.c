/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ledger.h"

#include "core.h"

#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_xarray.h>

#include <pub_tool_clientstate.h>

#define FD_OPTION "--log-fd="
#define ENTRY_OPTION "--ledger-entry="

enum {
    OPTION_SIZE = 40,
    EXIT_TALLY_FAILED = 125
};

struct ledger *ledger;
struct ledger_entry *this_process;

/* Valgrind passes its arguments on at exec, so rewriting these tells the next program. */
static HChar fd_option[OPTION_SIZE];
static HChar entry_option[OPTION_SIZE];

Bool ledger_take_option(const HChar *option)
{
    return VG_(strncmp)(option, ENTRY_OPTION, sizeof ENTRY_OPTION - 1) == 0;
}

static void refuse_to_start(const HChar *why)
{
    VG_(fmsg)("%s; this tool runs only through `tally stat --sim`\n", why);
    VG_(exit)(EXIT_TALLY_FAILED);
}

/* Returns the number that an argument holds, and puts `replacement` in the argument's place. */
static Long take_over_option(const HChar *prefix, HChar *replacement)
{
    const SizeT length = VG_(strlen)(prefix);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **argument = (HChar **)VG_(indexXA)(VG_(args_for_valgrind), i);
        if (VG_(strncmp)(*argument, prefix, length) == 0) {
            const Long value = VG_(strtoll10)(*argument + length, NULL);
            *argument = replacement;
            return value;
        }
    }
    refuse_to_start("an option is missing");
    return -1;
}

void ledger_rename(struct ledger_entry *entry, const HChar *name)
{
    VG_(strncpy)(entry->name, name, LEDGER_NAME_SIZE - 1);
}

struct ledger_entry *ledger_claim(enum ledger_entry_kind kind, const HChar *name)
{
    const uint64_t index = __atomic_fetch_add(&ledger->entries_claimed, 1, __ATOMIC_RELAXED);
    struct ledger_entry *entry = index < LEDGER_MAX_ENTRIES
                                     ? &ledger->entries[index]
                                     : VG_(calloc)("tally.entry", 1, sizeof *entry);
    ledger_rename(entry, name);
    entry->kind = kind;
    return entry;
}

static void become(struct ledger_entry *entry)
{
    const Bool is_shared = ledger->entries_claimed <= LEDGER_MAX_ENTRIES;
    this_process = entry;
    this_process->process.pid = VG_(getpid)();
    this_process->kind = LEDGER_PROCESS_RUNNING;
    VG_(sprintf)(entry_option, ENTRY_OPTION "%ld", is_shared ? entry - ledger->entries : -1);
}

void ledger_open(void)
{
    const Int fd = core_hide_fd((Int)take_over_option(FD_OPTION, fd_option));
    VG_(sprintf)(fd_option, FD_OPTION "%d", fd);
    ledger = core_map_shared(fd, sizeof *ledger);
    if (ledger == NULL)
        refuse_to_start("cannot map the ledger");
    ledger->tool_version = LEDGER_VERSION;
    if (ledger->version != LEDGER_VERSION)
        refuse_to_start("the ledger has another version");
    const Long index = take_over_option(ENTRY_OPTION, entry_option);
    become(index >= 0 && index < LEDGER_MAX_ENTRIES
               ? &ledger->entries[index]
               : ledger_claim(LEDGER_PROCESS_RUNNING, VG_(args_the_exename)));
}

void ledger_enter_forked_child(void)
{
    become(ledger_claim(LEDGER_PROCESS_RUNNING, this_process->name));
}
