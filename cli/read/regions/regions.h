/* Regions of code that programs counted themselves: run a program for them, or read its files. */
#ifndef READ_REGIONS_REGIONS_H
#define READ_REGIONS_REGIONS_H

#include "result/result.h"

struct measure_request;

/* `tally stat --regions`, which keeps the contract of measure(). */
int regions_measure(const struct measure_request *request, struct result *result,
                    tally_error *error);

/* Whether the path is a region file, or a folder with some. It reads nothing from a pipe. */
bool regions_recognize(const char *path);
/* Fills a result that has only its arena set. The files, and those of folders, add up. */
int regions_load(struct result *result, const string_list *paths, tally_error *error);

#endif
