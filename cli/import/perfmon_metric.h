#ifndef IMPORT_PERFMON_METRIC_H
#define IMPORT_PERFMON_METRIC_H

#include <jansson.h>

/* Gives a metric of Intel's perfmon, one of `siblings`, the keys and the syntax of Linux's. */
void perfmon_metric_adapt(json_t *metric, const json_t *siblings);

#endif
