/* Tally's side of the ledger. It is a file with no name, so nothing can be left behind. */
#ifndef ENGINES_SIM_LEDGER_FILE_H
#define ENGINES_SIM_LEDGER_FILE_H

#include "base/arena.h"
#include "base/text.h"
#include "engines/sim/ledger_format.h"

struct ledger_file {
    int descriptor; /* which children inherit */
    struct ledger *ledger;
};

/* The caller fills in the settings. */
int ledger_file_open(struct ledger_file *file, tally_error *error);
void ledger_file_close(struct ledger_file *file);
/* The end of what Valgrind has logged. */
struct text ledger_file_log(const struct ledger_file *file, struct arena *arena);

static inline size_t ledger_size(const struct ledger *ledger)
{
    uint64_t claimed = ledger->entries_claimed;
    return claimed < LEDGER_MAX_ENTRIES ? (size_t)claimed : LEDGER_MAX_ENTRIES;
}

#endif
