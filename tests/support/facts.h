/* The tab-separated tables of tests/facts. */
#ifndef SUPPORT_FACTS_H
#define SUPPORT_FACTS_H

#include "base/vector.h"

enum {
    FACT_COLUMNS = 8
};

struct fact {
    const char *cells[FACT_COLUMNS]; /* "" past the last */
};

typedef VECTOR(struct fact) fact_list;

/* With the header as the first row. */
fact_list facts_read(struct arena *arena, const char *name);

#endif
