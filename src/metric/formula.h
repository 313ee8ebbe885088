/* Formulas in perf's metric language, as trees. docs/metrics.md has the grammar. */
#ifndef METRIC_FORMULA_H
#define METRIC_FORMULA_H

#include "base/buffer.h"
#include "base/vector.h"

enum {
    FORMULA_HEIGHT_LIMIT = 1000,
    FORMULA_SIZE_LIMIT = 1000000 /* operations, with other metrics written out */
};

enum node_kind {
    NODE_NUMBER,
    /* Only as parsed. */
    NODE_NAME,
    NODE_TERM,
    NODE_CONSTANT,
    NODE_HAS_EVENT,
    NODE_SOURCE_COUNT,
    NODE_CPU_ID,
    /* Only as expanded. */
    NODE_INPUT,
    NODE_UNDEFINED, /* its name is the reason */
    NODE_METRIC,    /* another metric's tree, under its name */
    /* Operations. */
    NODE_IF, /* the condition, then the two results */
    NODE_OR,
    NODE_XOR,
    NODE_AND,
    NODE_LESS,
    NODE_GREATER,
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_REMAINDER,
    NODE_NEGATE,
    NODE_MIN,
    NODE_MAX
};

struct node {
    enum node_kind kind;
    double number;
    const char *name;
    size_t input;    /* into the formula's inputs */
    bool per_thread; /* an any-thread input is wanted as each thread would have read it, summed */
    const struct node *operands[3];
    size_t size, height;
};

/* A copy of `node` with its size and height. NULL past the limits. */
const struct node *node_make(struct arena *arena, struct node node, tally_error *error);

/* The symbol of a binary operation, and how tightly it binds: from 1, or 0 for other nodes. */
char node_symbol(enum node_kind kind);
int node_precedence(enum node_kind kind);

/* Settles whether "a-b" and "a/b/" are one name or arithmetic. */
struct name_judge {
    bool (*is_name)(void *owner, struct text name);
    void *owner;
};

/* Reads up to the end of `rest` or a comma outside brackets, and leaves `rest` there. */
const struct node *formula_parse(struct arena *arena, struct text *rest,
                                 const struct name_judge *judge, tally_error *error);

/* Writes an expanded tree so that it parses again. */
void formula_print(struct buffer *buffer, const struct node *node);

bool formula_same(const struct node *left, const struct node *right);
/* Whether it is a weighted sum of inputs, which may be added to another. */
bool formula_is_count(const struct node *node);

/* The result of a binary operation. Not finite for a zero divisor. */
double formula_apply(enum node_kind kind, double left, double right);

/* An expanded tree, ready to evaluate. */
struct formula {
    const struct node *root;
    double scale;
    bool needs_all_levels; /* it sets a count against time or energy, which cannot be narrowed */
    bool *scope_chosen;    /* for each input: the formula itself names its privilege levels */
};

#endif
