/* The top-down metrics of a result's total, as a tree with bars and a verdict. */
#ifndef RESULT_TREE_H
#define RESULT_TREE_H

#include "output/output.h"
#include "result/result.h"

void tree_write(struct output *output, struct arena *scratch, const struct result *result);

#endif
