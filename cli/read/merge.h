/* Several saved results as one: the ranks of a job add up, and other files are runs. */
#ifndef READ_MERGE_H
#define READ_MERGE_H

#include "result/result.h"

/*
 * Fills a result that has only its arena set. Its metrics are the first file's, without values.
 * Files of different jobs or commands are refused unless `one_job`.
 */
int result_merge(struct result *result, const string_list *paths, bool one_job, tally_error *error);

#endif
