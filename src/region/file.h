/* A process's region file, mapped, so that what is stored there outlives a crash. */
#ifndef REGION_FILE_H
#define REGION_FILE_H

#include "base/error.h"
#include "base/text.h"
#include "region/format.h"

#include <sys/types.h>

enum {
    REGION_FILE_MAPPINGS = 7
};

struct region_file {
    struct region_header *header; /* in the latest mapping; NULL while there is no file */
    /* Each is of the whole file, and four times as large as the last. Records never move. */
    void *mappings[REGION_FILE_MAPPINGS];
    size_t allocated;
    char *path;
    int descriptor;
    dev_t device;
    ino_t inode;
};

/* Makes the folder if need be, and never replaces a file. */
int region_file_create(struct region_file *file, const char *folder, struct text description,
                       size_t sum_count, tally_error *error);
void region_file_close_descriptor(struct region_file *file);
void region_file_close(struct region_file *file);

/*
 * A copy of `blank` in the file, or NULL if there is no room. Threads must take turns at it;
 * processes that share the file need not.
 */
struct region_record *region_file_add(struct region_file *file, const struct region_record *blank);

#endif
