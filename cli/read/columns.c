#include "read/columns.h"

#include "base/clock.h"
#include "read/load.h"
#include "read/numeral.h"

#include <inttypes.h>

/* cpu_core/cycles/u in pieces. */
struct column_name {
    struct text stem, pmu, event;
    enum privilege privilege;
    size_t next_by_name, next_by_code;
};

static struct column_name split_name(const char *whole)
{
    struct text name = text_of(whole);
    struct column_name parts = {.stem = {whole, metric_unscoped_length(name)}, .pmu = {"", 0}};
    const char *letters = whole + parts.stem.length;
    bool user = strchr(letters, 'u');
    bool kernel = strchr(letters, 'k');
    parts.privilege = user == kernel ? PRIVILEGE_ALL : user ? PRIVILEGE_USER : PRIVILEGE_KERNEL;
    parts.event = parts.stem;
    if (text_take_suffix(&parts.event, "/") && memchr(whole, '/', parts.event.length))
        text_split(&parts.event, '/', &parts.pmu);
    /* Some versions of perf write cpu_core/cycles:u/. */
    if (parts.pmu.length && text_take_suffix(&parts.event, ":u"))
        parts.privilege = PRIVILEGE_USER;
    return parts;
}

static bool is_core_type(struct text pmu)
{
    return text_take_prefix(&pmu, "cpu_") || text_take_prefix(&pmu, "armv") ||
           text_take_prefix(&pmu, "apple_");
}

/* Also learns a privilege that is not at the name's end, as in cycles:u=1:k=0. */
static bool resolve(struct columns *columns, struct column_name *name, struct event *event)
{
    struct arena *arena = columns->result->arena;
    /* Aliases and generic events mean the same under any core type. */
    bool known = !event_resolve(columns->machine, arena, name->stem, event, NULL) ||
                 (is_core_type(name->pmu) &&
                  !event_resolve(columns->machine, arena, name->event, event, NULL) &&
                  event->parts.count == 1);
    if (known && name->privilege == PRIVILEGE_ALL && event->privilege != PRIVILEGE_IGNORED)
        name->privilege = event->privilege;
    return known;
}

/* The same text for parts that count the same thing. */
static struct text code_of(struct arena *arena, const struct event_part *parts, size_t count)
{
    struct buffer code = {.arena = arena};
    for (const struct event_part *part = parts; part < parts + count; part++)
        buffer_format(&code, "%s %" PRId64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %d;",
                      part->pmu_name ? part->pmu_name : "",
                      part->has_native ? INT64_C(-1) : part->type,
                      part->has_native ? part->native : part->config, part->config1, part->config2,
                      part->exclude_host);
    return text_of(buffer_string(&code));
}

static row_list all_rows(struct result *result)
{
    row_list rows = result_intervals(result);
    row_list all = {0};
    VECTOR_PUSH(result->arena, &all, result->total);
    VECTOR_EACH (row, &rows)
        VECTOR_PUSH(result->arena, &all, *row);
    VECTOR_EACH (row, &result->rows)
        VECTOR_PUSH(result->arena, &all, *row);
    return all;
}

static void interpret(struct columns *columns, size_t column, const struct event *resolved)
{
    struct result *result = columns->result;
    struct result_event *event = &result->events.items[column];
    const struct value *total = &result->total->counts[column];
    event->privilege = columns->names.items[column].privilege;
    if (!resolved)
        return;
    if (resolved->privilege == PRIVILEGE_IGNORED)
        event->privilege = PRIVILEGE_IGNORED;
    /* Old versions of perf give clocks in milliseconds with decimals, and name no unit. */
    if (!*event->unit && strcmp(resolved->unit, "ns") == 0 && value_known(total))
        event->unit = total->is_integer ? "ns" : "msec";
    if (!resolved->kernel_only || event->privilege != PRIVILEGE_USER || total->number > 0)
        return;
    row_list rows = all_rows(result);
    VECTOR_EACH (row, &rows)
        (*row)->counts[column] = value_unavailable(
            TALLY_CAUSE_DENIED, "only the kernel does this, and perf counted user mode alone");
}

static void spread_seconds(struct result *result)
{
    struct result_row *total = result->total;
    size_t duration = result_find_event(result, METRIC_DURATION);
    if (total->seconds <= 0 && duration != NO_INDEX && value_known(&total->counts[duration]))
        total->seconds = total->counts[duration].number *
                         unit_size(text_of(result->events.items[duration].unit)) /
                         (double)NANOSECONDS_PER_SECOND;
    VECTOR_EACH (row, &result->rows) {
        const struct result_key *key = &(*row)->key;
        struct result_key run = key_of(BY_RUN, key->at[BY_RUN]);
        size_t index = map_find(&result->row_index, &run, sizeof run);
        if ((*row)->seconds <= 0)
            (*row)->seconds = (index == NO_INDEX ? total : result->rows.items[index])->seconds;
    }
}

static size_t chain(struct columns *columns, struct map *map, struct text key, size_t column)
{
    struct map_entry *entry = map_add(map, columns->result->arena, key.start, key.length);
    size_t next = entry->index;
    entry->index = column;
    return next;
}

static bool counts_whole_cpus(const struct result *result)
{
    /* As perf and Tally name them. The top cgroup holds the idle task. */
    static const char *const subjects[] = {"system wide", "CPU(s) ", "all CPUs",
                                           "CPU ",        "CPUs ",   "cgroup / "};
    for (size_t i = 0; result->subject && i < COUNT_OF(subjects); i++)
        if (strncmp(result->subject, subjects[i], strlen(subjects[i])) == 0)
            return true;
    VECTOR_EACH (row, &result->rows)
        if (key_has(&(*row)->key, BY_CGROUP))
            return string_list_has(&result->labels, "/");
    VECTOR_EACH (row, &result->rows)
        if (key_has(&(*row)->key, BY_CPU) || key_has(&(*row)->key, BY_SOCKET))
            return true;
    return false;
}

void columns_open(struct columns *columns, struct result *result, struct machine *machine)
{
    *columns = (struct columns){.result = result, .machine = machine, .by_name.ignore_case = true};
    VECTOR_EACH (event, &result->events)
        VECTOR_PUSH(result->arena, &columns->names, split_name(event->name));
    /* Backwards, so that each chain is in the file's order. */
    for (size_t i = result->events.count; i-- > 0;) {
        struct column_name *name = &columns->names.items[i];
        struct event event;
        bool known = resolve(columns, name, &event);
        if (result_is_foreign(result))
            interpret(columns, i, known ? &event : NULL);
        if (result->events.items[i].is_copy)
            continue;
        name->next_by_name = chain(columns, &columns->by_name, name->event, i);
        if (known && event.parts.count)
            name->next_by_code =
                chain(columns, &columns->by_code,
                      code_of(result->arena, event.parts.items, event.parts.count), i);
    }
    if (result_is_foreign(result))
        spread_seconds(result);
    columns->whole_cpus = counts_whole_cpus(result);
}

static bool pmu_serves(struct text pmu, struct text wanted)
{
    if (!pmu.length)
        return !is_core_type(wanted);
    return text_starts_with(pmu, wanted) &&
           (!is_core_type(pmu) || !wanted.length || pmu.length == wanted.length);
}

/* Of a chain, one column for each PMU; or just the one that names no PMU. */
static index_list gather(const struct columns *columns, struct text key, bool by_code,
                         const struct column_name *wanted)
{
    index_list found = {0};
    size_t next = map_find(by_code ? &columns->by_code : &columns->by_name, key.start, key.length);
    while (next != NO_INDEX) {
        size_t column = next;
        const struct column_name *name = &columns->names.items[column];
        next = by_code ? name->next_by_code : name->next_by_name;
        bool skipped = name->privilege != wanted->privilege ||
                       (!by_code && !pmu_serves(name->pmu, wanted->pmu));
        VECTOR_EACH (earlier, &found)
            skipped |= text_same_name(columns->names.items[*earlier].pmu, name->pmu);
        if (skipped)
            continue;
        bool alone = !name->pmu.length || text_is(name->pmu, "cpu");
        bool counted = value_known(&columns->result->total->counts[column]);
        if (alone && (counted || (!found.count && next == NO_INDEX)))
            found.count = 0, next = NO_INDEX;
        else if (alone)
            continue;
        VECTOR_PUSH(columns->result->arena, &found, column);
    }
    return found;
}

/* perf scales each core type's count up to the whole run. Undone, they add up. */
static struct value sum_of_core_types(const struct columns *columns, const struct result_row *row,
                                      const index_list *terms)
{
    struct value sum = value_integer(0, TALLY_COUNTED);
    double raw = 0;
    double coverage = 0;
    VECTOR_EACH (term, terms) {
        const struct value *count = &row->counts[*term];
        double share = count->status == TALLY_ESTIMATED ? count->coverage : 1;
        if (!value_known(count))
            continue;
        value_add(&sum, count);
        raw += count->number * share;
        coverage += share;
    }
    if (coverage <= 0)
        return row->counts[*terms->items];
    /* One task is on one core type at a time, so its coverages add up to 1, rounding aside. */
    if (columns->whole_cpus || !result_is_foreign(columns->result) || coverage > 1.01 ||
        sum.status != TALLY_ESTIMATED)
        return sum;
    sum = value_integer((uint64_t)(raw / coverage < 0x1p63 ? raw / coverage : 0), TALLY_ESTIMATED);
    sum.coverage = coverage < 1 ? coverage : 1;
    return sum;
}

static size_t add_sum(struct columns *columns, const char *name, const index_list *terms,
                      bool of_core_types)
{
    struct result *result = columns->result;
    if (terms->count < 2)
        return terms->count ? *terms->items : NO_INDEX;
    const struct result_event *first = &result->events.items[*terms->items];
    struct buffer resolved = {.arena = result->arena};
    VECTOR_EACH (term, terms)
        buffer_format(&resolved, "%s%s", resolved.length ? " + " : "",
                      result->events.items[*term].name);
    size_t column =
        result_add_event(result, (struct result_event){.name = name,
                                                       .unit = first->unit,
                                                       .resolved = buffer_string(&resolved),
                                                       .privilege = first->privilege,
                                                       .sharing = first->sharing,
                                                       .implied = true});
    row_list rows = all_rows(result);
    VECTOR_EACH (row, &rows) {
        struct value *sum = &(*row)->counts[column];
        *sum = of_core_types ? sum_of_core_types(columns, *row, terms)
                             : value_integer(0, TALLY_COUNTED);
        for (size_t i = 0; !of_core_types && i < terms->count; i++)
            value_add(sum, &(*row)->counts[terms->items[i]]);
    }
    return column;
}

static size_t find_at_privilege(struct columns *columns, const char *name,
                                const struct column_name *wanted, const struct event *event)
{
    struct arena *arena = columns->result->arena;
    index_list found = gather(columns, wanted->event, false, wanted);
    if (!found.count && event && event->parts.count)
        found =
            gather(columns, code_of(arena, event->parts.items, event->parts.count), true, wanted);
    if (found.count)
        return add_sum(columns, name, &found, is_core_type(columns->names.items[*found.items].pmu));
    bool one_term = true;
    for (size_t i = 0; event && event->parts.count > 1 && i < event->parts.count; i++) {
        index_list part = gather(columns, code_of(arena, &event->parts.items[i], 1), true, wanted);
        if (part.count != 1)
            return NO_INDEX;
        VECTOR_PUSH(arena, &found, *part.items);
        one_term &= event->parts.items[i].term == event->parts.items[0].term;
    }
    return add_sum(columns, name, &found, one_term);
}

/* Otherwise some events have one level only, and a whole count could not be set against them. */
static bool levels_pair_up(const struct columns *columns)
{
    size_t user = 0;
    size_t kernel = 0;
    VECTOR_EACH (name, &columns->names) {
        user += name->privilege == PRIVILEGE_USER;
        kernel += name->privilege == PRIVILEGE_KERNEL;
    }
    return user == kernel;
}

/* The counts of user and kernel mode make the whole; one alone has to do. */
static size_t find_in_levels(struct columns *columns, const char *name, struct column_name wanted,
                             const struct event *event)
{
    struct result *result = columns->result;
    index_list levels = {0};
    for (wanted.privilege = PRIVILEGE_USER; wanted.privilege <= PRIVILEGE_KERNEL;
         wanted.privilege++) {
        size_t column = find_at_privilege(columns, name, &wanted, event);
        if (column != NO_INDEX)
            VECTOR_PUSH(result->arena, &levels, column);
    }
    if (levels.count == 2 &&
        (result->events.items[*levels.items].privilege == PRIVILEGE_IGNORED ||
         !value_known(&result->total->counts[levels.items[1]]) || !levels_pair_up(columns)))
        levels.count = 1;
    size_t sum = add_sum(columns, name, &levels, false);
    if (levels.count == 2)
        result->events.items[sum].privilege = PRIVILEGE_ALL;
    return sum;
}

size_t columns_find(struct columns *columns, const char *name, double *scale)
{
    struct column_name wanted = split_name(name);
    struct event event;
    bool known = resolve(columns, &wanted, &event);
    size_t column = find_at_privilege(columns, name, &wanted, known ? &event : NULL);
    if (column == NO_INDEX && wanted.privilege == PRIVILEGE_ALL)
        column = find_in_levels(columns, name, wanted, known ? &event : NULL);
    double from =
        column == NO_INDEX ? 0 : unit_size(text_of(columns->result->events.items[column].unit));
    double to = known ? unit_size(text_of(event.unit)) : 0;
    *scale = from > 0 && to > 0 ? from / to : 1;
    return column;
}
