/* Sides against the first of them, figure by figure, and the gates on those figures. */
#ifndef COMPARE_COMPARISON_H
#define COMPARE_COMPARISON_H

#include "compare/change.h"
#include "compare/side.h"

/* --fail-over NAME=PERCENT */
struct gate {
    const char *name;
    double percent;
};

struct comparison {
    struct arena *arena;
    VECTOR(struct side) sides; /* the baseline first */
    VECTOR(struct gate) gates;
    bool ends_when_tight; /* as in struct sampling */
};

enum {
    MOST_SIDES = 26 /* each goes by a letter */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none */
#define CANDIDATES_EACH(candidate, comparison)                                                     \
    for (const struct side *candidate = (comparison)->sides.items + 1;                             \
         candidate <= VECTOR_LAST(&(comparison)->sides); candidate++)
/* NOLINTEND(bugprone-macro-parentheses) */

enum mark {
    MARK_NONE, /* no change that could not be chance */
    MARK_DIFFERENT,
    MARK_BETTER,
    MARK_WORSE
};

/* One figure on two sides. */
struct pairing {
    const char *name, *unit;
    bool is_metric;
    const char *formula;                       /* of a metric, where either side knows it */
    const struct figure *baseline, *candidate; /* NULL where a side lacks it */
    const char *obstacle;                      /* why there is no change, or NULL */
    struct change change;
    enum mark mark;
};

typedef VECTOR(struct pairing) pairing_list;

/* From best to worst, so that the greatest decides. */
enum verdict {
    VERDICT_PASSED,
    VERDICT_UNDECIDED,
    VERDICT_FAILED
};

struct ruling {
    enum verdict verdict;
    const char *reason; /* why it is undecided, or a limit of the verdict; or NULL */
    bool needs_samples; /* more of them could decide it */
};

/* "instructions=2,cycles=5%" */
int comparison_add_gates(struct comparison *comparison, const char *text, tally_error *error);
/* Fails if the sides were measured in ways that cannot be compared. */
int comparison_check(const struct comparison *comparison, tally_error *error);

struct pairing comparison_pair(const struct comparison *comparison, const struct side *candidate,
                               const char *name);
/* Every figure of either side. */
pairing_list comparison_pair_all(const struct comparison *comparison, const struct side *candidate);

/* NULL for MARK_NONE. */
const char *mark_name(enum mark mark);
struct ruling comparison_rule(const struct comparison *comparison, const struct side *candidate,
                              const struct gate *gate);
/* Over all gates and candidates. */
enum verdict comparison_verdict(const struct comparison *comparison);
const char *verdict_name(enum verdict verdict);

/* What the reader should know, such as that the CPUs differ. */
string_list comparison_notes(const struct comparison *comparison);

#endif
