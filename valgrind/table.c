/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "table.h"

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
#define ENTRY_OPTION "--table-entry="

enum {
    OPTION_SIZE = 40,
    EXIT_TALLY_FAILED = 125
};

struct sim_table *table;
struct sim_entry *this_process;

/* Valgrind passes its arguments on at exec, so rewriting these tells the next program. */
static HChar fd_option[OPTION_SIZE];
static HChar entry_option[OPTION_SIZE];

Bool table_take_option(const HChar *option)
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

void table_rename(struct sim_entry *entry, const HChar *name)
{
    VG_(strncpy)(entry->name, name, TABLE_NAME_SIZE - 1);
}

struct sim_entry *table_claim(enum sim_entry_kind kind, const HChar *name)
{
    const uint64_t index = __atomic_fetch_add(&table->entries_claimed, 1, __ATOMIC_RELAXED);
    struct sim_entry *entry = index < TABLE_MAX_ENTRIES
                                  ? &table->entries[index]
                                  : VG_(calloc)("tally.entry", 1, sizeof *entry);
    table_rename(entry, name);
    entry->kind = kind;
    return entry;
}

static void become(struct sim_entry *entry)
{
    const Bool is_shared = table->entries_claimed <= TABLE_MAX_ENTRIES;
    this_process = entry;
    this_process->process.pid = VG_(getpid)();
    this_process->kind = TABLE_PROCESS_RUNNING;
    VG_(sprintf)(entry_option, ENTRY_OPTION "%ld", is_shared ? entry - table->entries : -1);
}

void table_open(void)
{
    const Int fd = core_hide_fd((Int)take_over_option(FD_OPTION, fd_option));
    VG_(sprintf)(fd_option, FD_OPTION "%d", fd);
    table = core_map_shared(fd, sizeof *table);
    if (table == NULL)
        refuse_to_start("cannot map the table");
    table->tool_version = TABLE_VERSION;
    if (table->version != TABLE_VERSION)
        refuse_to_start("the table has another version");
    const Long index = take_over_option(ENTRY_OPTION, entry_option);
    become(index >= 0 && index < TABLE_MAX_ENTRIES
               ? &table->entries[index]
               : table_claim(TABLE_PROCESS_RUNNING, VG_(args_the_exename)));
}

void table_enter_forked_child(void)
{
    become(table_claim(TABLE_PROCESS_RUNNING, this_process->name));
}
