/* What the benchmark asks of a library, which counts two software or two hardware events. */
#ifndef LIBRARY_COST_H
#define LIBRARY_COST_H

#include <stdbool.h>

/* Each gives false if it fails. */
bool library_open(bool hardware);
bool library_read(long times);
bool library_open_regions(bool hardware);
bool library_run_regions(long times);

#endif
