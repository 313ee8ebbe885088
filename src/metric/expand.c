/*
 * A metric, a term or a constant may have several formulas. Each attempt picks one for every
 * definition that it meets, and the next attempt moves the last pick on, like an odometer.
 */
#include "metric/expand.h"

#include "base/suggest.h"

#include <math.h>

enum {
    FORMULA_LIMIT = 16,
    ATTEMPT_LIMIT = 512,
    DEPTH_LIMIT = 2 * FORMULA_HEIGHT_LIMIT
};

/* The bits of MIDR that hold the variant and the revision. */
static const uint64_t MIDR_VERSION = 0xf0000f;

struct alternative {
    const struct node *syntax;
    struct text assumes;
};

struct named_formula {
    VECTOR(struct alternative) alternatives;
    const char *missing; /* why it has none */
    size_t attempt;      /* the one that `expanded` belongs to */
    const struct node *expanded;
    bool is_term, per_thread, in_progress;
};

struct pick {
    size_t index, count;
};

struct attempt {
    struct expander *expander;
    bool on_one_core;
    VECTOR(struct pick) picks;

    size_t picks_used;
    size_t depth;
    const struct named_formula *innermost;
    string_list inputs;
    struct map input_index;
    struct buffer assumes;
    const char *absent_event; /* one that has_event() did not find */
    const char *dead_end;     /* why these picks give no formula */
    bool lacks_term;
};

static struct event_facts facts_of(const struct expander *expander, struct text name)
{
    const struct metric_context *context = expander->context;
    return context->find_event ? context->find_event(context->owner, name)
                               : (struct event_facts){.known = true, .countable = true};
}

static const struct node *users_formula(const struct expander *expander, struct text name)
{
    for (size_t i = expander->set->definitions.count; i-- > 0;)
        if (text_same_name(expander->set->definitions.items[i].name, name))
            return expander->set->definitions.items[i].syntax;
    return NULL;
}

static bool is_name(void *owner, struct text name)
{
    const struct expander *expander = owner;
    struct record record;
    return users_formula(expander, name) || text_is(name, METRIC_DURATION) ||
           catalog_find(expander->source->cpu, "metric", name, &record) ||
           facts_of(expander, name).known;
}

const struct node *expander_parse(struct expander *expander, struct text *rest)
{
    return formula_parse(expander->arena, rest, &(struct name_judge){is_name, expander},
                         expander->error);
}

/* A formula with spaces and no quotes would otherwise be cut short in silence. */
static int check_attribute(const struct record *record, struct text key, tally_error *error)
{
    static const char *const keys[] = {"formula",   "assumes",    "missing",   "unit",
                                       "scale",     "better",     "level",     "parent",
                                       "advice",    "groups",     "topic",     "threshold",
                                       "tolerance", "all-levels", "per-thread"};
    struct suggestions nearest = {.wanted = key};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_is(key, keys[i]))
            return 0;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        suggestions_offer(&nearest, text_of(keys[i]));
    error_format(error, EINVAL, "'%.*s' is no attribute of a metric", TEXT_ARGUMENT(key));
    suggestions_append(&nearest, "put a formula or a description in double quotes", error);
    return record_blame(record, error);
}

static int read_definition(struct expander *expander, const struct record *record,
                           struct named_formula *definition)
{
    struct text key;
    struct text value;
    if (record_check_syntax(record, expander->error))
        return -1;
    for (struct text rest = record->body; record_next_attribute(&rest, &key, &value);) {
        if (check_attribute(record, key, expander->error))
            return -1;
        definition->per_thread |= text_is(key, "per-thread");
        if (text_is(key, "missing"))
            definition->missing = arena_copy(expander->arena, value.start, value.length);
        if (text_is(key, "assumes") && definition->alternatives.count)
            VECTOR_LAST(&definition->alternatives)->assumes = value;
        if (!text_is(key, "formula"))
            continue;
        struct alternative alternative = {.syntax = expander_parse(expander, &value)};
        if (alternative.syntax && value.length)
            error_format(expander->error, EINVAL, "a comma in an event's name needs a backslash");
        if (!alternative.syntax || value.length)
            return record_blame(record, expander->error);
        if (!VECTOR_PUSH(expander->arena, &definition->alternatives, alternative))
            return FAIL_NO_MEMORY(expander->error);
    }
    if (definition->alternatives.count || definition->missing)
        return 0;
    error_format(expander->error, EINVAL, "%.*s needs formula=\"...\"",
                 TEXT_ARGUMENT(record->name));
    return record_blame(record, expander->error);
}

/* Leaves `found` NULL if there is no such record. */
static int find_definition(struct expander *expander, const char *kind, struct text name,
                           struct named_formula **found)
{
    *found = NULL;
    struct record record;
    const struct node *users = strcmp(kind, "metric") == 0 ? users_formula(expander, name) : NULL;
    if (!users && !catalog_find(expander->source->cpu, kind, name, &record))
        return 0;
    const void *identity = users ? (const void *)users : record.name.start;
    struct map_entry *entry =
        map_add(&expander->definition_index, expander->arena, &identity, sizeof identity);
    if (entry && entry->index != NO_INDEX) {
        *found = expander->definitions.items[entry->index];
        return 0;
    }
    struct named_formula *definition = ARENA_NEW(expander->arena, struct named_formula, 1);
    if (!entry || !definition ||
        !VECTOR_PUSH(expander->arena, &expander->definitions, definition) ||
        (users && !VECTOR_PUSH(expander->arena, &definition->alternatives,
                               (struct alternative){.syntax = users})))
        return FAIL_NO_MEMORY(expander->error);
    entry->index = expander->definitions.count - 1;
    definition->is_term = strcmp(kind, "term") == 0;
    *found = definition;
    return users ? 0 : read_definition(expander, &record, definition);
}

static const struct node *make(struct attempt *attempt, struct node node)
{
    return node_make(attempt->expander->arena, node, attempt->expander->error);
}

static const struct node *number(struct attempt *attempt, double value)
{
    return make(attempt, (struct node){.kind = NODE_NUMBER, .number = value});
}

static const struct node *out_of_memory(struct attempt *attempt)
{
    FAIL_NO_MEMORY(attempt->expander->error);
    return NULL;
}

static const struct node *dead_end(struct attempt *attempt, const char *format, ...)
    PRINTF_LIKE(2, 3);

static const struct node *dead_end(struct attempt *attempt, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    attempt->dead_end = arena_format_list(attempt->expander->arena, format, arguments);
    va_end(arguments);
    return attempt->dead_end ? NULL : out_of_memory(attempt);
}

static const struct node *lacking(struct attempt *attempt)
{
    attempt->lacks_term = true;
    return dead_end(attempt, "Tally knows no events for it on the CPU '%s'",
                    catalog_cpu_name(attempt->expander->source->cpu));
}

static const struct node *expand(struct attempt *attempt, const struct node *syntax);

static const struct node *expand_definition(struct attempt *attempt,
                                            struct named_formula *definition, struct text name)
{
    struct expander *expander = attempt->expander;
    if (definition->in_progress) {
        error_format(expander->error, ELOOP, "%.*s is defined in terms of itself",
                     TEXT_ARGUMENT(name));
        return NULL;
    }
    if (definition->attempt == expander->attempt_count)
        return definition->expanded;
    size_t count = definition->alternatives.count;
    if (!count)
        return dead_end(attempt, "%s", definition->missing);
    if (count > 1 && attempt->picks_used == attempt->picks.count &&
        !VECTOR_PUSH(expander->arena, &attempt->picks, (struct pick){0, count}))
        return out_of_memory(attempt);
    size_t index = count > 1 ? attempt->picks.items[attempt->picks_used++].index : 0;
    const struct alternative *alternative = &definition->alternatives.items[index];
    if (alternative->assumes.length)
        buffer_format(&attempt->assumes, "%s%.*s", attempt->assumes.length ? "; " : "",
                      TEXT_ARGUMENT(alternative->assumes));

    const struct named_formula *outer = attempt->innermost;
    attempt->innermost = definition;
    definition->in_progress = true;
    definition->expanded = expand(attempt, alternative->syntax);
    definition->in_progress = false;
    definition->attempt = expander->attempt_count;
    attempt->innermost = outer;
    return definition->expanded;
}

/* NAME:cmask=1:u becomes PMU/NAME,cmask=1/u. */
static const char *tie_to_pmu(struct arena *arena, const char *pmu, const char *name)
{
    struct text rest = text_of(name);
    if (text_take_prefix(&rest, "cpu/"))
        return arena_format(arena, "%s/%s", pmu, rest.start);
    size_t length = metric_unscoped_length(rest);
    char *tied = arena_format(arena, "%s/%.*s/%s", pmu, (int)length, name,
                              name + length + (length < rest.length));
    for (char *colon = tied; colon && (colon = strchr(colon, ':'));)
        *colon = ',';
    return tied;
}

/* The name to count it by; NULL at a dead end. */
static const char *name_to_count(struct attempt *attempt, const char *name)
{
    const struct expander *expander = attempt->expander;
    bool names_pmu = strchr(name, '/') && strncmp(name, "cpu/", strlen("cpu/")) != 0;
    if (names_pmu)
        return name;
    const char *own = NULL;
    bool on_another_core = false;
    VECTOR_EACH (source, &expander->context->sources) {
        const char *tied =
            source->pmu_name ? tie_to_pmu(expander->arena, source->pmu_name, name) : NULL;
        if (!tied || !facts_of(expander, text_of(tied)).on_core)
            continue;
        own = source == expander->source ? tied : own;
        on_another_core = true;
    }
    if (own)
        return attempt->on_one_core || strchr(name, '/') ? own : name;
    /* A term's formula applies only on the CPUs that have its events. */
    if (on_another_core ||
        (attempt->innermost->is_term && !facts_of(expander, text_of(name)).known)) {
        lacking(attempt);
        return NULL;
    }
    return name;
}

static const struct node *expand_event(struct attempt *attempt, const char *written)
{
    struct arena *arena = attempt->expander->arena;
    const char *name = name_to_count(attempt, written);
    if (!name)
        return NULL;
    struct map_entry *entry = map_add(&attempt->input_index, arena, name, strlen(name));
    if (!entry || (entry->index == NO_INDEX && !VECTOR_PUSH(arena, &attempt->inputs, name)))
        return out_of_memory(attempt);
    if (entry->index == NO_INDEX)
        entry->index = attempt->inputs.count - 1;
    return make(attempt, (struct node){.kind = NODE_INPUT,
                                       .name = name,
                                       .input = entry->index,
                                       .per_thread = attempt->innermost->per_thread});
}

/* Inside its own formula, a metric's name means the event of that name. */
static const struct node *expand_name(struct attempt *attempt, const char *name)
{
    struct named_formula *definition;
    if (find_definition(attempt->expander, "metric", text_of(name), &definition))
        return NULL;
    if (!definition || definition == attempt->innermost)
        return expand_event(attempt, name);
    const struct node *inner = expand_definition(attempt, definition, text_of(name));
    if (!inner || inner->kind == NODE_NUMBER)
        return inner;
    return make(attempt, (struct node){.kind = NODE_METRIC, .name = name, .operands = {inner}});
}

static const struct node *expand_term(struct attempt *attempt, const char *name)
{
    struct named_formula *definition;
    if (find_definition(attempt->expander, "term", text_of(name), &definition))
        return NULL;
    if (definition)
        return expand_definition(attempt, definition, text_of(name));
    return lacking(attempt);
}

static const struct node *expand_constant(struct attempt *attempt, const char *name)
{
    const struct metric_context *context = attempt->expander->context;
    VECTOR_EACH (constant, &context->constants)
        if (text_is(text_of(constant->name), name))
            return number(attempt, constant->value);
    double value;
    if (context->find_constant && context->find_constant(context->owner, text_of(name), &value))
        return number(attempt, value);
    struct named_formula *definition;
    if (find_definition(attempt->expander, "constant", text_of(name), &definition))
        return NULL;
    return definition
               ? expand_definition(attempt, definition, text_of(name))
               : dead_end(
                     attempt,
                     "the constant #%s is not known here; report and plan take --set %s=NUMBER",
                     name, name);
}

/* True for the same Arm part at that revision or a later one. */
static const struct node *expand_cpu_id(struct attempt *attempt, const char *id)
{
    uint64_t wanted;
    if (!text_to_unsigned(text_of(id), &wanted))
        return dead_end(attempt, "strcmp_cpuid_str takes an Arm MIDR, not %s", id);
    const struct node *midr = expand_constant(attempt, "midr");
    if (!midr)
        return NULL;
    uint64_t actual = midr->number >= 0 && midr->number <= UINT32_MAX ? (uint64_t)midr->number : 0;
    return number(attempt, !((actual ^ wanted) & ~MIDR_VERSION) && actual >= wanted);
}

static const struct node *expand_question(struct attempt *attempt, const struct node *syntax)
{
    struct event_facts facts = facts_of(attempt->expander, text_of(syntax->name));
    if (syntax->kind == NODE_SOURCE_COUNT)
        return facts.sources ? number(attempt, (double)facts.sources)
                             : expand_constant(attempt, "source_count");
    if (!facts.countable)
        attempt->absent_event = syntax->name;
    return number(attempt, facts.countable);
}

/* A known condition leaves one branch, so the other's events are never counted. */
static const struct node *expand_operation(struct attempt *attempt, const struct node *syntax)
{
    struct node node = {.kind = syntax->kind};
    bool constant = true;
    for (size_t i = 0; i < COUNT_OF(node.operands) && syntax->operands[i]; i++) {
        const struct node *operand = node.operands[i] = expand(attempt, syntax->operands[i]);
        if (!operand)
            return NULL;
        constant &= operand->kind == NODE_NUMBER;
        if (constant && node.kind == NODE_IF)
            return expand(attempt, syntax->operands[operand->number != 0 ? 1 : 2]);
        if (constant && node.kind == NODE_NEGATE)
            return number(attempt, 0 - operand->number);
        double folded = constant && i
                            ? formula_apply(node.kind, node.operands[0]->number, operand->number)
                            : NAN;
        if (isfinite(folded))
            return number(attempt, folded);
    }
    const struct node *right = node.operands[1];
    bool adds_zero = (node.kind == NODE_ADD || node.kind == NODE_SUBTRACT) && right &&
                     right->kind == NODE_NUMBER && right->number == 0;
    return adds_zero ? node.operands[0] : make(attempt, node);
}

static const struct node *expand_node(struct attempt *attempt, const struct node *syntax)
{
    switch (syntax->kind) {
    case NODE_NUMBER:
    case NODE_UNDEFINED:
        return syntax;
    case NODE_NAME:
        return expand_name(attempt, syntax->name);
    case NODE_TERM:
        return expand_term(attempt, syntax->name);
    case NODE_CONSTANT:
        return expand_constant(attempt, syntax->name);
    case NODE_CPU_ID:
        return expand_cpu_id(attempt, syntax->name);
    case NODE_HAS_EVENT:
    case NODE_SOURCE_COUNT:
        return expand_question(attempt, syntax);
    default:
        return expand_operation(attempt, syntax);
    }
}

static const struct node *expand(struct attempt *attempt, const struct node *syntax)
{
    if (attempt->depth == DEPTH_LIMIT) {
        error_format(attempt->expander->error, E2BIG, "metrics are nested more than %d deep",
                     DEPTH_LIMIT);
        return NULL;
    }
    attempt->depth++;
    const struct node *node = expand_node(attempt, syntax);
    attempt->depth--;
    return node;
}

/* A fallback that needs all that an earlier formula needs would never be used. */
static bool is_needless(const struct attempt *attempt, const struct expansion *expansion)
{
    VECTOR_EACH (earlier, &expansion->formulas) {
        size_t shared = 0;
        VECTOR_EACH (input, &earlier->inputs)
            shared += map_find(&attempt->input_index, *input, strlen(*input)) != NO_INDEX;
        if (shared == earlier->inputs.count)
            return true;
    }
    return false;
}

static int try_picks(struct attempt *attempt, struct named_formula *definition, struct text name,
                     struct expansion *expansion)
{
    struct expander *expander = attempt->expander;
    expander->attempt_count++;
    const struct node *root = expand_definition(attempt, definition, name);
    /* perf's formulas give 0 for an event that is not there. */
    if (root && !attempt->inputs.count && attempt->absent_event)
        root = dead_end(attempt, "this machine cannot count %s", attempt->absent_event);
    if (!root) {
        if (!expansion->reason) {
            expansion->reason = attempt->dead_end;
            expansion->lacks_term = attempt->lacks_term;
        }
        return attempt->dead_end ? 0 : -1;
    }
    if (is_needless(attempt, expansion))
        return 0;
    struct buffer text = {.arena = expander->arena};
    formula_print(&text, root);
    struct expanded_formula formula = {root, attempt->inputs, buffer_string(&text),
                                       attempt->assumes.length ? buffer_string(&attempt->assumes)
                                                               : NULL};
    if (!formula.text || attempt->assumes.failed ||
        !VECTOR_PUSH(expander->arena, &expansion->formulas, formula))
        return FAIL_NO_MEMORY(expander->error);
    return 0;
}

static int try_all_picks(struct attempt start, struct named_formula *definition, struct text name,
                         struct expansion *expansion)
{
    *expansion = (struct expansion){0};
    for (size_t i = 0; i < ATTEMPT_LIMIT && expansion->formulas.count < FORMULA_LIMIT; i++) {
        struct attempt attempt = start;
        if (try_picks(&attempt, definition, name, expansion))
            return -1;
        start.picks = attempt.picks;
        while (start.picks.count &&
               ++VECTOR_LAST(&start.picks)->index == VECTOR_LAST(&start.picks)->count)
            start.picks.count--;
        if (!start.picks.count)
            break;
    }
    return 0;
}

int expand_metric(struct expander *expander, struct text name, bool on_one_core,
                  struct expansion *expansion)
{
    struct named_formula *definition;
    if (find_definition(expander, "metric", name, &definition))
        return -1;
    if (!definition) {
        *expansion = (struct expansion){.reason = "this core type lacks it", .lacks_term = true};
        return 0;
    }
    struct attempt start = {
        .expander = expander, .on_one_core = on_one_core, .assumes = {.arena = expander->arena}};
    return try_all_picks(start, definition, name, expansion);
}
