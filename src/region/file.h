/* A process's region file, mapped, so that what is stored there outlives a crash. */
#ifndef REGION_FILE_H
#define REGION_FILE_H

#include "base/error.h"
#include "base/text.h"
#include "region/format.h"

#include <sys/types.h>

struct region_file {
    struct region_header *header; /* NULL while there is no file */
    size_t mapped, allocated;
    int descriptor;
    dev_t device;
    ino_t inode;
};

/* Makes the folder if need be, and never replaces a file. */
int region_file_create(struct region_file *file, const char *folder, struct text description,
                       size_t sum_count, tally_error *error);
void region_file_close(struct region_file *file);

/* A copy of `blank` in the file, or NULL if there is no room. Callers must take turns. */
struct region_record *region_file_add(struct region_file *file, const struct region_record *blank);

#endif
