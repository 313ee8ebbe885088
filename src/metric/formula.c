#include "metric/formula.h"

#include <math.h>

static const struct {
    char symbol;
    int precedence;
} operators[NODE_MAX + 1] = {
    [NODE_OR] = {'|', 1},       [NODE_XOR] = {'^', 2},      [NODE_AND] = {'&', 3},
    [NODE_LESS] = {'<', 4},     [NODE_GREATER] = {'>', 4},  [NODE_ADD] = {'+', 5},
    [NODE_SUBTRACT] = {'-', 5}, [NODE_MULTIPLY] = {'*', 6}, [NODE_DIVIDE] = {'/', 6},
    [NODE_REMAINDER] = {'%', 6}};

enum {
    TIGHTEST = 7
};

char node_symbol(enum node_kind kind)
{
    return operators[kind].symbol;
}

int node_precedence(enum node_kind kind)
{
    return operators[kind].precedence;
}

const struct node *node_make(struct arena *arena, struct node node, tally_error *error)
{
    node.size = node.height = 1;
    for (size_t i = 0; i < COUNT_OF(node.operands) && node.operands[i]; i++) {
        node.size += node.operands[i]->size;
        if (node.operands[i]->height >= node.height)
            node.height = node.operands[i]->height + 1;
    }
    if (node.height > FORMULA_HEIGHT_LIMIT || node.size > FORMULA_SIZE_LIMIT) {
        error_format(error, E2BIG, "the formula is too large; the limit is %d operations, %d deep",
                     FORMULA_SIZE_LIMIT, FORMULA_HEIGHT_LIMIT);
        return NULL;
    }
    struct node *made = ARENA_NEW(arena, struct node, 1);
    if (made)
        *made = node;
    else
        FAIL_NO_MEMORY(error);
    return made;
}

/* Of the whole parts, as in perf. */
static double whole_remainder(double left, double right)
{
    const double largest = 0x1p63;
    bool fits = left > -largest && left < largest && right > -largest && right < largest;
    return fits && (int64_t)right ? (double)((int64_t)left % (int64_t)right) : NAN;
}

double formula_apply(enum node_kind kind, double left, double right)
{
    switch (kind) {
    case NODE_OR:
        return left != 0 || right != 0;
    case NODE_XOR:
        return (left != 0) != (right != 0);
    case NODE_AND:
        return left != 0 && right != 0;
    case NODE_LESS:
        return left < right;
    case NODE_GREATER:
        return left > right;
    case NODE_ADD:
        return left + right;
    case NODE_SUBTRACT:
        return left - right;
    case NODE_MULTIPLY:
        return left * right;
    case NODE_DIVIDE:
        return right != 0 ? left / right : NAN;
    case NODE_REMAINDER:
        return whole_remainder(left, right);
    case NODE_MIN:
        return left < right ? left : right;
    case NODE_MAX:
        return left > right ? left : right;
    default:
        return NAN;
    }
}

/* printf's decimal mark follows the locale, so digits are written as integers. */
static void print_number(struct buffer *buffer, double number)
{
    if (number < 0) {
        buffer_add(buffer, "-");
        number = -number;
    }
    int exponent = 0;
    for (; number >= 1e15; exponent++)
        number /= 10;
    for (; number != 0 && number < 1e14; exponent--)
        number *= 10;
    unsigned long long digits = (unsigned long long)(number + 0.5);
    for (; digits && digits % 10 == 0; exponent++)
        digits /= 10;
    unsigned long long power = 1;
    int places = exponent < 0 ? -exponent : exponent;
    for (int i = 0; i < places && i < 5; i++)
        power *= 10;
    if (places > 4 || (exponent > 0 && digits > UINT32_MAX))
        buffer_format(buffer, "%llue%d", digits, exponent);
    else if (exponent >= 0)
        buffer_format(buffer, "%llu", digits * power);
    else
        buffer_format(buffer, "%llu.%0*llu", digits / power, places, digits % power);
}

static void print_node(struct buffer *buffer, const struct node *node, int around);

static void print_pair(struct buffer *buffer, const struct node *node, const char *between,
                       int precedence)
{
    print_node(buffer, node->operands[0], precedence);
    buffer_add(buffer, between);
    print_node(buffer, node->operands[1], precedence ? precedence + 1 : 0);
}

static void print_node(struct buffer *buffer, const struct node *node, int around)
{
    int precedence = node_precedence(node->kind);
    bool bracketed = (precedence || node->kind == NODE_IF) && precedence < around;
    buffer_add(buffer, bracketed ? "(" : "");
    if (precedence) {
        print_pair(buffer, node, (char[]){' ', node_symbol(node->kind), ' ', 0}, precedence);
    } else if (node->kind == NODE_MIN || node->kind == NODE_MAX) {
        buffer_add(buffer, node->kind == NODE_MIN ? "min(" : "max(");
        print_pair(buffer, node, ", ", 0);
        buffer_add(buffer, ")");
    } else if (node->kind == NODE_IF) {
        print_node(buffer, node->operands[1], 1);
        buffer_add(buffer, " if ");
        print_node(buffer, node->operands[0], 1);
        buffer_add(buffer, " else ");
        print_node(buffer, node->operands[2], 0);
    } else if (node->kind == NODE_NEGATE) {
        buffer_add(buffer, "-");
        print_node(buffer, node->operands[0], TIGHTEST);
    } else if (node->kind == NODE_NUMBER) {
        print_number(buffer, node->number);
    } else {
        buffer_add(buffer, node->kind == NODE_UNDEFINED ? "NaN" : node->name);
    }
    buffer_add(buffer, bracketed ? ")" : "");
}

void formula_print(struct buffer *buffer, const struct node *node)
{
    print_node(buffer, node, 0);
}

bool formula_same(const struct node *left, const struct node *right)
{
    if (!left || !right)
        return left == right;
    for (size_t i = 0; i < COUNT_OF(left->operands); i++)
        if (!formula_same(left->operands[i], right->operands[i]))
            return false;
    return left->kind == right->kind && left->number == right->number &&
           (left->kind != NODE_INPUT || strcmp(left->name, right->name) == 0);
}

bool formula_is_count(const struct node *node)
{
    const struct node *left = node->operands[0], *right = node->operands[1];
    switch (node->kind) {
    case NODE_METRIC:
        return formula_is_count(left);
    case NODE_ADD:
    case NODE_SUBTRACT:
        return formula_is_count(left) && formula_is_count(right);
    case NODE_MULTIPLY:
        return left->kind == NODE_NUMBER ? formula_is_count(right)
                                         : right->kind == NODE_NUMBER && formula_is_count(left);
    case NODE_DIVIDE:
        return right->kind == NODE_NUMBER && formula_is_count(left);
    default:
        return node->kind == NODE_INPUT;
    }
}
