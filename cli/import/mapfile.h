/* mapfile.csv, which says which CPU ids select which tables. */
#ifndef IMPORT_MAPFILE_H
#define IMPORT_MAPFILE_H

#include "base/map.h"
#include "import/source.h"

struct mapfile_row {
    const char *pattern, *type;
    const char *path; /* with the folder before it */
    bool is_present;
    const char *role; /* perfmon's name for a core type, or "" */
    size_t line;
};

struct mapfile {
    const char *folder, *path;
    VECTOR(struct mapfile_row) rows;
    struct map claimed; /* the first row that matches an id gets it */
};

/* Has no rows if the folder has no such file. */
int mapfile_read(struct mapfile *mapfile, struct arena *arena, const char *folder,
                 tally_error *error);

/* Whether the row's file or folder exists. Notes it in the source if not. */
bool mapfile_has_path(const struct mapfile_row *row, struct import_source *source,
                      struct arena *arena);

/* Gives the table the row's unclaimed ids. */
int mapfile_claim_ids(struct mapfile *mapfile, struct arena *arena, const struct mapfile_row *row,
                      struct source_table *table, tally_error *error);

#endif
