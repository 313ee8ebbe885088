/* A result as JSON. docs/formats.md describes it. */
#ifndef RESULT_JSON_H
#define RESULT_JSON_H

#include "result/result.h"

#include <jansson.h>

enum { RESULT_FORMAT = 1 };

/* New references. The result must have been evaluated. */
json_t *result_to_json(const struct result *result);
json_t *result_row_to_json(const struct result *result, const struct result_row *row);
/* Sets "value" and "status", and what goes with them. */
void value_to_json(const struct value *value, json_t *object);

#endif
