/* Reads saved counts: Tally's own files, perf stat output, or a table of events and counts. */
#ifndef READ_LOAD_H
#define READ_LOAD_H

#include "result/result.h"

struct load_options {
    bool for_page;
    bool one_job; /* the user vouches that counts of different commands belong together */
};

/*
 * Fills a result that has only its arena set, with the metrics that the file holds. "-" is
 * standard input. The caller releases the result's `profile`, even after a failure.
 */
int result_load(struct result *result, const char *path, tally_error *error);
int result_load_with(struct result *result, const char *path, const struct load_options *options,
                     tally_error *error);

/* Whether another tool, or a person, wrote the file. Its events are then only names. */
bool result_is_foreign(const struct result *result);

#endif
