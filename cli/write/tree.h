/* The top-down metrics of a result's total, as a tree with bars and a verdict. */
#ifndef WRITE_TREE_H
#define WRITE_TREE_H

#include "result/result.h"
#include "support/output.h"

void tree_write(struct output *output, struct arena *scratch, const struct result *result);

#endif
