/* From a formula's text to its tree. */
#include "metric/formula.h"

enum {
    NESTING_LIMIT = 200,
    HYPHEN_LIMIT = 8, /* in one event's name */
    EXCERPT_LENGTH = 24
};

struct parser {
    struct arena *arena;
    const char *at, *end;
    const struct name_judge *judge;
    int depth;
    tally_error *error;
};

static const struct {
    const char *name;
    enum node_kind kind;
    bool takes_name;
} functions[] = {{"min", NODE_MIN, false},
                 {"max", NODE_MAX, false},
                 {"d_ratio", NODE_DIVIDE, false},
                 {"has_event", NODE_HAS_EVENT, true},
                 {"source_count", NODE_SOURCE_COUNT, true},
                 {"strcmp_cpuid_str", NODE_CPU_ID, true}};

static const struct node *parse_choice(struct parser *parser);

static struct text span(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

static bool is_letter(char letter)
{
    return ascii_is_letter(letter) || letter == '_';
}

static bool is_name_letter(char letter)
{
    return is_letter(letter) || ascii_is_digit(letter) || (letter && strchr(".:@?", letter));
}

/* Skips spaces; gives 0 at the end. */
static char peek(struct parser *parser)
{
    while (parser->at < parser->end && ascii_is_space(*parser->at))
        parser->at++;
    return (char)(parser->at < parser->end ? *parser->at : 0);
}

static bool take(struct parser *parser, char symbol)
{
    if (peek(parser) != symbol)
        return false;
    parser->at++;
    return true;
}

static const struct node *expected(struct parser *parser, const char *what)
{
    peek(parser);
    struct text rest = span(parser->at, parser->end);
    if (rest.length > EXCERPT_LENGTH)
        rest.length = EXCERPT_LENGTH;
    if (rest.length)
        error_format(parser->error, EINVAL, "expected %s at '%.*s'", what, TEXT_ARGUMENT(rest));
    else
        error_format(parser->error, EINVAL, "expected %s at the end of the formula", what);
    return NULL;
}

/* An equals sign belongs to a modifier or a PMU's term, as in A:cmask=1 and msr@tsc\,cpu=0@. */
static const char *word_end(const struct parser *parser, const char *at)
{
    for (bool modified = false; at < parser->end; at++) {
        modified |= *at == ':' || *at == '@';
        if (*at == '\\' && at + 1 < parser->end)
            at++;
        else if (!is_name_letter(*at) && !(*at == '=' && modified))
            break;
    }
    return at;
}

static bool take_word(struct parser *parser, const char *word)
{
    peek(parser);
    const char *end = word_end(parser, parser->at);
    if (!text_equals(span(parser->at, end), word))
        return false;
    parser->at = end;
    return true;
}

static bool is_name(const struct parser *parser, const char *end)
{
    return parser->judge->is_name(parser->judge->owner, span(parser->at, end));
}

/* The end of pmu/terms/modifiers, or NULL if the slash at `slash` divides. */
static const char *slashed_end(const struct parser *parser, const char *slash)
{
    const char *at = slash + 1;
    while (at < parser->end && (is_name_letter(*at) || (*at && strchr("-,=", *at))))
        at++;
    if (at == parser->end || *at != '/')
        return NULL;
    const char *end = word_end(parser, at + 1);
    bool operand_follows = end > at + 1 || (end < parser->end && *end == '(');
    return !operand_follows || is_name(parser, end) ? end : NULL;
}

/*
 * The longest known name wins, and an unknown one keeps its hyphens, to be reported whole. A name
 * with a backslash is in perf's syntax, which needs no guessing.
 */
static const char *name_end(const struct parser *parser)
{
    const char *ends[HYPHEN_LIMIT] = {word_end(parser, parser->at)};
    if (memchr(parser->at, '\\', (size_t)(ends[0] - parser->at)))
        return ends[0];
    const char *slashed =
        ends[0] < parser->end && *ends[0] == '/' ? slashed_end(parser, ends[0]) : NULL;
    if (slashed)
        return slashed;
    size_t count = 1;
    for (const char *at = ends[0];
         count < HYPHEN_LIMIT && at + 1 < parser->end && *at == '-' && is_name_letter(at[1]);)
        at = ends[count++] = word_end(parser, at + 1);
    for (size_t i = count; count > 1 && i-- > 0;)
        if (is_name(parser, ends[i]))
            return ends[i];
    return ends[count - 1];
}

/* perf writes a PMU's slashes as @, and a backslash before other punctuation. */
static char *plain_name(struct arena *arena, struct text written)
{
    char *name = arena_copy(arena, written.start, written.length);
    if (!name)
        return NULL;
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (*from == '\\' && from[1])
            from++;
        *to++ = (char)(*from == '@' ? '/' : *from);
    }
    *to = 0;
    return name;
}

static const struct node *parse_name(struct parser *parser, enum node_kind kind)
{
    struct text written;
    if (take(parser, '\'')) {
        const char *quote = memchr(parser->at, '\'', (size_t)(parser->end - parser->at));
        if (!quote)
            return expected(parser, "a closing quote");
        written = span(parser->at, quote);
        parser->at = quote + 1;
    } else {
        bool is_event = kind != NODE_TERM && kind != NODE_CONSTANT;
        written = span(parser->at, is_event ? name_end(parser) : word_end(parser, parser->at));
        parser->at += written.length;
    }
    if (!written.length)
        return expected(parser, "a name, a number or '('");
    const char *name = plain_name(parser->arena, written);
    if (!name) {
        FAIL_NO_MEMORY(parser->error);
        return NULL;
    }
    return node_make(parser->arena, (struct node){.kind = kind, .name = name}, parser->error);
}

/* A word such as 4K_ALIAS starts with a digit and is no number. */
static bool take_number(struct parser *parser, double *number)
{
    const char *end = word_end(parser, parser->at);
    uint64_t integer;
    if (text_to_unsigned(span(parser->at, end), &integer)) {
        *number = (double)integer;
    } else {
        if (end + 1 < parser->end && ascii_lower(end[-1]) == 'e' && (*end == '-' || *end == '+'))
            end = word_end(parser, end + 1);
        if (!text_to_double(span(parser->at, end), number))
            return false;
    }
    parser->at = end;
    return true;
}

static const struct node *closed(struct parser *parser, const struct node *inside)
{
    return !inside || take(parser, ')') ? inside : expected(parser, "')'");
}

static const struct node *parse_arguments(struct parser *parser, enum node_kind kind)
{
    struct node call = {.kind = kind, .operands = {parse_choice(parser)}};
    if (!call.operands[0])
        return NULL;
    if (!take(parser, ','))
        return expected(parser, "',' and a second argument");
    call.operands[1] = parse_choice(parser);
    return call.operands[1] ? node_make(parser->arena, call, parser->error) : NULL;
}

static const struct node *parse_call_or_name(struct parser *parser)
{
    const char *start = parser->at;
    struct text word = span(start, word_end(parser, start));
    parser->at += word.length;
    if (!word.length || !take(parser, '(')) {
        parser->at = start;
        return parse_name(parser, NODE_NAME);
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (text_is(word, functions[i].name))
            return closed(parser, functions[i].takes_name
                                      ? parse_name(parser, functions[i].kind)
                                      : parse_arguments(parser, functions[i].kind));
    parser->at = start;
    return expected(parser, "min, max, d_ratio, has_event or source_count");
}

static const struct node *parse_operand(struct parser *parser)
{
    size_t signs = 0;
    while (take(parser, '-'))
        signs++;
    struct node literal = {.kind = NODE_NUMBER};
    const struct node *operand;
    char first = peek(parser);
    if (take(parser, '('))
        operand = closed(parser, parse_choice(parser));
    else if (take(parser, '#') || take(parser, '$'))
        operand = parse_name(parser, first == '#' ? NODE_CONSTANT : NODE_TERM);
    else if ((ascii_is_digit(first) || first == '.') && take_number(parser, &literal.number))
        operand = node_make(parser->arena, literal, parser->error);
    else if (take_word(parser, "NaN"))
        operand = node_make(
            parser->arena,
            (struct node){.kind = NODE_UNDEFINED, .name = "the formula has no value here"},
            parser->error);
    else
        operand = parse_call_or_name(parser);
    if (!operand || signs % 2 == 0)
        return operand;
    return node_make(parser->arena, (struct node){.kind = NODE_NEGATE, .operands = {operand}},
                     parser->error);
}

static const struct node *parse_operations(struct parser *parser, int loosest)
{
    const struct node *left = parse_operand(parser);
    while (left) {
        char symbol = peek(parser);
        enum node_kind kind = NODE_OR;
        while (kind < NODE_NEGATE && node_symbol(kind) != symbol)
            kind++;
        if (node_precedence(kind) < loosest)
            break;
        parser->at++;
        const struct node *right = parse_operations(parser, node_precedence(kind) + 1);
        left =
            right ? node_make(parser->arena, (struct node){.kind = kind, .operands = {left, right}},
                              parser->error)
                  : NULL;
    }
    return left;
}

static const struct node *parse_condition(struct parser *parser, const struct node *result)
{
    struct node choice = {.kind = NODE_IF, .operands = {parse_operations(parser, 1), result}};
    if (!choice.operands[0])
        return NULL;
    if (!take_word(parser, "else"))
        return expected(parser, "'else'");
    choice.operands[2] = parse_choice(parser);
    return choice.operands[2] ? node_make(parser->arena, choice, parser->error) : NULL;
}

static const struct node *parse_choice(struct parser *parser)
{
    if (++parser->depth > NESTING_LIMIT) {
        error_format(parser->error, E2BIG, "the formula is nested more than %d deep",
                     NESTING_LIMIT);
        return NULL;
    }
    const struct node *node = parse_operations(parser, 1);
    if (node && take_word(parser, "if"))
        node = parse_condition(parser, node);
    parser->depth--;
    return node;
}

const struct node *formula_parse(struct arena *arena, struct text *rest,
                                 const struct name_judge *judge, tally_error *error)
{
    struct parser parser = {arena, rest->start, rest->start + rest->length, judge, 0, error};
    const struct node *node = parse_choice(&parser);
    if (node && peek(&parser) != ',' && parser.at < parser.end)
        return expected(&parser, "an operator");
    *rest = span(parser.at, parser.end);
    return node;
}
