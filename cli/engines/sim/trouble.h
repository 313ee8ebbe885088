/* What went wrong in a simulated run, in the user's terms. */
#ifndef ENGINES_SIM_TROUBLE_H
#define ENGINES_SIM_TROUBLE_H

#include "engines/sim/table_file.h"
#include "run/driver.h"

/* Fails if the simulator kept the command from doing its work. The rest becomes notes. */
int trouble_check(const struct table_file *file, struct job *job, tally_error *error);

/* Entries are in the command's reach, so a name may have lost its end. */
static inline struct text entry_name(const struct sim_entry *entry)
{
    return (struct text){entry->name, strnlen(entry->name, sizeof entry->name)};
}

#endif
