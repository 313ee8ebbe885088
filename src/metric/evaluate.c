/* A metric's value from counts, with the bounds that follow from theirs. */
#include "metric/formula.h"
#include "metric/metric.h"

#include <math.h>

struct bounded {
    double number, low, high;
};

struct evaluation {
    const struct metric_formula *formula;
    const struct metric_input *inputs;
    struct value value; /* all but the number, as the inputs read so far leave it */
    bool lacks_input;
};

static struct bounded exactly(double number)
{
    return (struct bounded){number, number, number};
}

static struct bounded undefined(struct evaluation *evaluation, const char *reason)
{
    if (value_known(&evaluation->value))
        evaluation->value = value_unavailable(TALLY_CAUSE_UNDEFINED, reason);
    return exactly(0);
}

static struct bounded read_input(struct evaluation *evaluation, const struct node *node)
{
    const struct metric_input *input =
        &evaluation->inputs[evaluation->formula->inputs.items[node->input]];
    struct value count = input->value;
    if (node->per_thread && input->sharers > 1)
        value_scale(&count, input->sharers);
    struct value *value = &evaluation->value;
    if (!value_known(&count)) {
        if (!evaluation->lacks_input)
            *value = count;
        evaluation->lacks_input = true;
        return exactly(1);
    }
    if (count.status > value->status)
        value->status = count.status;
    if (count.status != TALLY_ESTIMATED)
        return exactly(count.number);
    if (count.coverage < value->coverage)
        value->coverage = count.coverage;
    value->has_bounds &= count.has_bounds;
    return count.has_bounds ? (struct bounded){count.number, count.low, count.high}
                            : exactly(count.number);
}

/* Arithmetic is monotonic in each operand, so the extremes are at the corners. */
static struct bounded combine(struct evaluation *evaluation, enum node_kind kind,
                              struct bounded left, struct bounded right)
{
    struct bounded result = exactly(formula_apply(kind, left.number, right.number));
    if (!isfinite(result.number))
        return undefined(evaluation,
                         isnan(result.number) ? "a divisor is zero" : "the result is too large");
    if (left.low == left.high && right.low == right.high)
        return result;
    if (kind == NODE_REMAINDER || (kind == NODE_DIVIDE && right.low <= 0 && right.high >= 0))
        evaluation->value.has_bounds = false;
    for (int corner = 0; corner < 4; corner++) {
        double number = formula_apply(kind, corner & 1 ? left.high : left.low,
                                      corner & 2 ? right.high : right.low);
        result.low = number < result.low ? number : result.low;
        result.high = number > result.high ? number : result.high;
    }
    return result;
}

static struct bounded evaluate(struct evaluation *evaluation, const struct node *node)
{
    if (node->kind == NODE_NUMBER)
        return exactly(node->number);
    if (node->kind == NODE_INPUT)
        return read_input(evaluation, node);
    if (node->kind == NODE_UNDEFINED)
        return undefined(evaluation, node->name);
    struct bounded first = evaluate(evaluation, node->operands[0]);
    if (node->kind == NODE_METRIC)
        return first;
    if (node->kind == NODE_NEGATE)
        return (struct bounded){0 - first.number, 0 - first.high, 0 - first.low};
    if (node->kind != NODE_IF)
        return combine(evaluation, node->kind, first, evaluate(evaluation, node->operands[1]));
    if (first.low != first.high && first.low <= 0 && first.high >= 0)
        evaluation->value.has_bounds = false; /* the other branch might hold */
    return evaluate(evaluation, node->operands[first.number != 0 ? 1 : 2]);
}

/* Scopes may differ only where the formula itself asks for that, as in cycles:k / cycles. */
static const char *scope_conflict(const struct metric_formula *formula,
                                  const struct metric_input *inputs)
{
    unsigned scopes = 0;
    bool narrowed = false;
    for (size_t i = 0; i < formula->inputs.count; i++) {
        const struct metric_input *input = &inputs[formula->inputs.items[i]];
        if (input->privilege == PRIVILEGE_IGNORED || !value_known(&input->value))
            continue;
        scopes |= 1U << input->privilege;
        narrowed |= input->privilege != PRIVILEGE_ALL && !formula->program->scope_chosen[i];
    }
    if (narrowed && formula->program->needs_all_levels)
        return "it needs counts of both user and kernel mode";
    return narrowed && (scopes & (scopes - 1)) ? "its counts cover different privilege levels"
                                               : NULL;
}

static struct evaluation evaluate_formula(const struct metric_formula *formula,
                                          const struct metric_input *inputs)
{
    struct evaluation evaluation = {
        .formula = formula, .inputs = inputs, .value = {.coverage = 1, .has_bounds = true}};
    struct bounded range =
        combine(&evaluation, NODE_MULTIPLY, evaluate(&evaluation, formula->program->root),
                exactly(formula->program->scale));
    struct value *value = &evaluation.value;
    const char *conflict = evaluation.lacks_input ? NULL : scope_conflict(formula, inputs);
    if (conflict) {
        *value = value_unavailable(TALLY_CAUSE_UNDEFINED, conflict);
        evaluation.lacks_input = true;
    }
    if (!value_known(value))
        return evaluation;
    value->number = range.number;
    value->low = range.low;
    value->high = range.high;
    value->has_bounds &=
        value->status == TALLY_ESTIMATED && isfinite(range.low) && isfinite(range.high);
    return evaluation;
}

/* An input that does not exist here weighs more than any number that were tried and failed. */
static size_t count_unknown(const struct metric_formula *formula, const struct metric_input *inputs)
{
    size_t count = 0;
    VECTOR_EACH (input, &formula->inputs) {
        const struct value *value = &inputs[*input].value;
        if (!value_known(value))
            count += value->cause == TALLY_CAUSE_UNSUPPORTED ? FORMULA_SIZE_LIMIT : 1;
    }
    return count;
}

/* Where no formula has its inputs, the reason comes from the one that lacks the least. */
struct metric_outcome metric_evaluate(const struct metric *metric,
                                      const struct metric_input *inputs)
{
    struct metric_outcome outcome = {value_unavailable(TALLY_CAUSE_UNSUPPORTED, metric->reason),
                                     NULL};
    size_t fewest = SIZE_MAX;
    VECTOR_EACH (formula, &metric->formulas) {
        struct evaluation evaluation = evaluate_formula(formula, inputs);
        if (!evaluation.lacks_input)
            return (struct metric_outcome){evaluation.value,
                                           value_known(&evaluation.value) ? formula : NULL};
        size_t unknown = count_unknown(formula, inputs);
        if (unknown < fewest) {
            fewest = unknown;
            outcome.value = evaluation.value;
        }
    }
    return outcome;
}
