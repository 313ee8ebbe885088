/*
 * A shell gives a pipeline the status of its last program, so a command whose first program is
 * missing would pass for a fast one. `set -o pipefail` is no cure: dash lacks it, and it makes
 * `yes | head && work` skip the work.
 */
#ifndef COMPARE_PIPELINE_H
#define COMPARE_PIPELINE_H

#include "base/arena.h"

/* The same script, except that it fails if a program before a `|` does, other than by SIGPIPE. */
const char *pipeline_guard(struct arena *arena, const char *script);

#endif
