/* tally_open takes events and metrics in one list. A name that could be either is the event. */
#include "counters/set.h"

/* Commas within braces, parentheses and a PMU's slashes separate nothing. */
static size_t item_length(const char *names)
{
    size_t length = 0;
    int depth = 0;
    bool in_slashes = false, has_slashes = strncmp(names, "mem:", 4) != 0;
    for (; names[length] && (names[length] != ',' || depth > 0 || in_slashes); length++) {
        char letter = names[length];
        depth += (letter == '{' || letter == '(') - (letter == '}' || letter == ')');
        in_slashes ^= letter == '/' && has_slashes && !depth;
        /* In a formula, a slash divides. */
        has_slashes &= letter != '=' || in_slashes;
    }
    return length;
}

static bool is_definition(const char *item)
{
    return item[strcspn(item, "=/:{")] == '=';
}

static bool is_metric(struct arena *arena, struct machine *machine, const char *item)
{
    event_list events = {0};
    struct metric_context context;
    struct metric_set metrics = {0};
    if (is_definition(item))
        return true;
    return event_resolve_list(machine, arena, text_of(item), &events, NULL) &&
           !metric_context_of(&context, arena, machine, NULL, NULL) &&
           !metric_set_add(&metrics, arena, &context, text_of(item), NULL);
}

int names_sort(struct selection_request *request, struct arena *arena, struct machine *machine,
               const char *names, tally_error *error)
{
    while (*(names += strspn(names, ", \t\r\n"))) {
        size_t length = item_length(names);
        struct text trimmed = text_trim((struct text){names, length});
        const char *item = arena_copy(arena, trimmed.start, trimmed.length);
        if (!item)
            return FAIL_NO_MEMORY(error);
        string_list *list = is_metric(arena, machine, item) ? &request->metrics : &request->events;
        if (!VECTOR_PUSH(arena, list, item))
            return FAIL_NO_MEMORY(error);
        names += length;
    }
    if (!request->events.count && !request->metrics.count)
        return FAIL(error, EINVAL, "name an event or a metric, as in \"instructions,ipc\"");
    return 0;
}
