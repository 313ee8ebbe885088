/*
 * Imported CPUs in the user's data folder. Their files go in a fresh subfolder, and take effect
 * together when imported.tally, which names them, is replaced.
 */
#ifndef IMPORT_STORE_H
#define IMPORT_STORE_H

#include "import/model.h"

struct store {
    struct arena *arena;
    const char *folder;
    const char *fresh;   /* the subfolder's name */
    int lock;            /* the folder's descriptor */
    struct text earlier; /* the index in force */
    struct buffer added; /* the blocks that this import gives it */
};

/* Waits for any other import into `folder`. Call store_close even after a failure. */
int store_open(struct store *store, struct arena *arena, const char *folder, tally_error *error);
/* Replaces what the same kind of source said about the same CPU. */
int store_add(struct store *store, const char *source_name, const struct imported_cpu *model,
              tally_error *error);
/* The catalog files that store_add would write, in memory, ending with a NULL name. */
const struct embedded_file *store_files(struct arena *arena, const struct imported_cpu *model);
int store_commit(struct store *store, tally_error *error);
/* Removes the imported files that the index in force does not name. */
void store_close(struct store *store);

#endif
