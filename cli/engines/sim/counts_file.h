/* Tally's side of the counts file. It has no name, so nothing can be left behind. */
#ifndef ENGINES_SIM_COUNTS_FILE_H
#define ENGINES_SIM_COUNTS_FILE_H

#include "base/error.h"
#include "base/text.h"
#include "engines/sim/counts_format.h"

struct counts_file {
    int descriptor; /* which children inherit */
    struct sim_header *header;
    /* After counts_file_read. */
    const struct sim_entry *entries;
    size_t entry_count;
    struct text profile;
};

int counts_file_create(struct counts_file *file, const struct sim_settings *settings,
                       const char *simulator, tally_error *error);
/* Maps what the run has written. */
int counts_file_read(struct counts_file *file, tally_error *error);
void counts_file_close(struct counts_file *file);

/* The file is in the command's reach, so a text may have lost its end. */
#define TEXT_IN(array) ((struct text){array, strnlen(array, sizeof(array))})

#endif
