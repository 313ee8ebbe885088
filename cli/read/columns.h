/* Finds an event among a saved result's columns, however the file spelled it. */
#ifndef READ_COLUMNS_H
#define READ_COLUMNS_H

#include "event/event.h"
#include "result/result.h"

struct columns {
    struct result *result;
    struct machine *machine;
    struct map by_name, by_code; /* to the first of a chain of columns */
    VECTOR(struct column_name) names;
    bool whole_cpus; /* and not tasks */
};

/* For another tool's file, also fills in what its names imply: privilege, units, elapsed time. */
void columns_open(struct columns *columns, struct result *result, struct machine *machine);

/*
 * The event's column, or NO_INDEX. If it is a sum of columns, one is added. `scale` gets the
 * factor from the column's unit to the event's own.
 */
size_t columns_find(struct columns *columns, const char *name, double *scale);

#endif
