/* Tally's side of the table. It is a file with no name, so nothing can be left behind. */
#ifndef ENGINES_SIM_TABLE_FILE_H
#define ENGINES_SIM_TABLE_FILE_H

#include "base/arena.h"
#include "base/text.h"
#include "engines/sim/table_format.h"

struct table_file {
    int descriptor; /* which children inherit */
    struct sim_table *table;
};

/* The caller fills in the settings. */
int table_file_open(struct table_file *file, tally_error *error);
void table_file_close(struct table_file *file);
/* The end of what Valgrind has logged. */
struct text table_file_log(const struct table_file *file, struct arena *arena);

static inline size_t table_size(const struct sim_table *table)
{
    uint64_t claimed = table->entries_claimed;
    return claimed < TABLE_MAX_ENTRIES ? (size_t)claimed : TABLE_MAX_ENTRIES;
}

#endif
