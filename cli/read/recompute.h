/* Chooses the metrics of a saved result, and feeds them from its columns. */
#ifndef READ_RECOMPUTE_H
#define READ_RECOMPUTE_H

#include "event/machine.h"
#include "result/result.h"

/*
 * With no `metrics`, Tally's own file keeps those that it holds, and any other gets what it can
 * of the default summary. The result then points into the machine.
 */
int result_recompute(struct result *result, struct machine *machine, const string_list *metrics,
                     tally_error *error);

#endif
