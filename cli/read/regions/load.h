/* Reads region files into one result. */
#ifndef READ_REGIONS_LOAD_H
#define READ_REGIONS_LOAD_H

#include "read/regions/totals.h"

/* Set up `totals`, and zero the rest. Loaders with different keys may fill one result in turn. */
struct region_loader {
    struct region_totals totals;
    size_t loaded;
    tally_error failure; /* of the first file that was left out; its code is 0 if none was */
};

/* The paths of a folder's region files, in the order of their processes. */
string_list loader_list(struct arena *arena, const char *folder);
/* The first good file gives the result its events and metrics. A bad one is noted and left out. */
void loader_add(struct region_loader *loader, const char *path);
/* `code` is what channel_close gave. */
void loader_add_loss(struct region_loader *loader, int code);
/* Fails if there were files, and none was good. */
int loader_finish(struct region_loader *loader, tally_error *error);

#endif
