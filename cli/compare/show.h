/* Writes a comparison. docs/compare.md describes the formats. */
#ifndef COMPARE_SHOW_H
#define COMPARE_SHOW_H

#include "compare/comparison.h"
#include "support/output.h"

/* Aligned text, Markdown or HTML. */
void show_for_people(const struct comparison *comparison, struct output *output);
void show_json(const struct comparison *comparison, struct output *output);
void show_csv(const struct comparison *comparison, struct output *output);

/* A sentence on how one gate ruled on one candidate. */
const char *show_ruling(const struct comparison *comparison, const struct side *candidate,
                        const struct gate *gate);

#endif
