/* Where catalog text comes from: the built-in files, then the user's. */
#ifndef CATALOG_FILES_H
#define CATALOG_FILES_H

#include "catalog/catalog.h"

struct catalog_source {
    struct embedded_file file; /* a file on disk is named by its whole path */
    struct text path;          /* within the folder, without the extension */
    struct text mapping;       /* empty unless it is mapped */
    bool built_in;
};

typedef VECTOR(const struct catalog_source *) catalog_source_list;

struct sources {
    struct arena arena;
    const struct embedded_file *given; /* stand-ins for the user's files, or NULL */
    const char *folder;                /* the user's, or NULL */
    VECTOR(struct catalog_source *) loaded;
};

/* The files at the top of the folders, in the order that they apply. */
int sources_at_top(struct sources *sources, catalog_source_list *top, tally_error *error);
/* The user's file wins. Sets `found` to NULL if there is none. */
int sources_find(struct sources *sources, struct text path, const struct catalog_source **found,
                 tally_error *error);
void sources_close(struct sources *sources);

#endif
