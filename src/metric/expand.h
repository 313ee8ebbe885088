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

typedef VECTOR(struct expander *) expander_list;

struct expansion_request {
    struct text name;
    expander_list types; /* with more than one, their counts are added before the formula applies */
    bool tied;           /* core events name their core type, as in cpu_atom/cycles/ */
    const char *assumes; /* for every formula, or NULL */
};

/* Appends to the formulas that `expansion` has. */
int expand_metric(const struct expansion_request *request, struct expansion *expansion);

/* Parses as formula_parse does, knowing the names of this CPU. */
const struct node *expander_parse(struct expander *expander, struct text *rest);

#endif
