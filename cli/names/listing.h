/* The rows of `tally list`: each name, with what it resolves to and whether it counts here. */
#ifndef NAMES_LISTING_H
#define NAMES_LISTING_H

#include "event/search.h"
#include "names/common.h"

int listing_write_names(struct lookup *lookup, const name_list *names);
int listing_write_cpus(struct lookup *lookup, const name_list *cpus);

#endif
