/* Metrics: formulas over events, chosen by name from the catalog or defined by the user. */
#ifndef METRIC_METRIC_H
#define METRIC_METRIC_H

#include "base/value.h"
#include "catalog/catalog.h"

enum better {
    BETTER_UNKNOWN,
    BETTER_HIGHER,
    BETTER_LOWER
};

/* One way to compute a metric, with other metrics inlined and known constants folded. */
struct metric_formula {
    const char *text;
    const char *assumes; /* such as a chip revision; NULL for nothing */
    index_list inputs;   /* into the set's inputs */
    struct formula *program;
};

struct metric {
    const char *name, *unit, *description;
    const char *group;  /* the group through which it was asked for, or NULL */
    const char *parent; /* the metric above it in a top-down tree, or NULL */
    unsigned level;     /* its depth in that tree, from 1; 0 outside a tree */
    const char *advice; /* what it means and what to try when it is the bottleneck, or NULL */
    enum better better;
    const char *reason;                     /* why it has no formula here, or NULL */
    VECTOR(struct metric_formula) formulas; /* the best first, then fallbacks */
};

/* The input that stands for elapsed time, in seconds. It is no event. */
#define METRIC_DURATION "duration_time"

/* A zeroed struct is empty. */
struct metric_set {
    VECTOR(struct metric) metrics;
    string_list inputs; /* event names, each once */
};

/* The value of #SMT_on and the like. */
struct metric_constant {
    const char *name; /* without the # */
    double value;
};

typedef VECTOR(struct metric_constant) constant_list;

struct metric_source {
    struct catalog_cpu *cpu;
    const char *pmu_name; /* on a hybrid CPU, the core type that this source describes */
};

struct metric_context {
    VECTOR(struct metric_source) sources;
    constant_list constants;
};

/* Adds metrics, groups and NAME=FORMULA definitions, separated by commas. */
int metric_set_add(struct metric_set *set, struct arena *arena,
                   const struct metric_context *context, struct text names, tally_error *error);

struct metric_input {
    struct value value;
    enum privilege privilege;
};

struct metric_outcome {
    struct value value;
    const struct metric_formula *formula; /* the one that gave the value */
};

/* `inputs` has an item for each input of the set. Allocates nothing. */
struct metric_outcome metric_evaluate(const struct metric *metric,
                                      const struct metric_input *inputs);

#endif
