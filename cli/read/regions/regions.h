/* The files in which programs counted their own regions. */
#ifndef READ_REGIONS_REGIONS_H
#define READ_REGIONS_REGIONS_H

#include "result/result.h"

/* Whether the path is a region file, or a folder with some. It reads nothing from a pipe. */
bool regions_recognize(const char *path);
/* Fills a result that has only its arena set. The files, and those of folders, add up. */
int regions_load(struct result *result, const string_list *paths, tally_error *error);

#endif
