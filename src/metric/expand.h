/* From a metric's definition to formulas over events alone, for one CPU. */
#ifndef METRIC_EXPAND_H
#define METRIC_EXPAND_H

#include "metric/formula.h"
#include "metric/metric.h"

struct expanded_formula {
    const struct node *root;
    string_list inputs;
    const char *text, *assumes;
};

struct expansion {
    VECTOR(struct expanded_formula) formulas; /* the best first */
    const char *reason;                       /* why there is none */
    bool lacks_term;                          /* the catalog does not say how, for this CPU */
};

/* Set the first five members and zero the rest. */
struct expander {
    struct arena *arena;
    const struct metric_context *context;
    const struct metric_set *set; /* for the user's definitions */
    const struct metric_source *source;
    tally_error *error;

    struct map definition_index;
    VECTOR(struct named_formula *) definitions;
    size_t attempt_count;
};

/* With `on_one_core`, core events are tied to the source's PMU. */
int expand_metric(struct expander *expander, struct text name, bool on_one_core,
                  struct expansion *expansion);

/* Parses as formula_parse does, knowing the names of this CPU. */
const struct node *expander_parse(struct expander *expander, struct text *rest);

#endif
