#include "names/listing.h"

#include "backend/perf/admit.h"
#include "event/describe.h"
#include "measure/countable.h"

struct row {
    const struct known_name *known;
    struct event event; /* as resolved; zeroed for a metric */
    const char *reason; /* why it cannot be counted, or NULL */
    bool user_only;
};

struct listing {
    struct lookup *lookup;
    VECTOR(struct row) rows;
    struct perf_admission admission;
    const struct row *first_tracepoint;
};

/* The kernel has the last word, so each event is opened. */
static int try_event(void *context, struct event *event, tally_error *error)
{
    struct listing *listing = context;
    return listing->lookup->machine->host ? perf_admit_event(&listing->admission, event, error) : 0;
}

static const char *obstacle_to(void *events, size_t index)
{
    const struct event *event = (const struct event *)events + index;
    return event->tool ? NULL : event->reason;
}

static int examine_event(struct listing *listing, struct row *row)
{
    struct lookup *lookup = listing->lookup;
    tally_error error;
    /* Some events of sysfs cannot be named without a parameter. */
    if (event_resolve(lookup->machine, lookup->arena, text_of(row->known->name), &row->event,
                      &error)) {
        row->event = (struct event){0};
        row->reason = arena_string(lookup->arena, error.message);
        return 0;
    }
    struct event tried = row->event;
    if (try_event(listing, &tried, &lookup->error))
        return -1;
    row->reason = obstacle_to(&tried, 0);
    row->user_only = tried.privilege != row->event.privilege;
    return 0;
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so one answers for all. */
static int examine_tracepoint(struct listing *listing, struct row *row)
{
    if (listing->first_tracepoint) {
        row->reason = listing->first_tracepoint->reason;
        return 0;
    }
    listing->first_tracepoint = row;
    return examine_event(listing, row);
}

/* A group counts if any of its metrics does. */
static int examine_metric(struct listing *listing, struct row *row)
{
    struct lookup *lookup = listing->lookup;
    struct selection selection = {0};
    const char *name = row->known->name;
    tally_error error;
    if (selection_make(&selection, lookup->arena, lookup->machine,
                       &(struct selection_request){
                           .metrics = {&name, 1, 1}, .admit = try_event, .admit_context = listing},
                       &error)) {
        row->reason = arena_string(lookup->arena, error.message);
        return 0;
    }
    VECTOR_EACH (metric, &selection.metrics.metrics) {
        row->reason =
            selection_obstacle_to_metric(&selection, metric, obstacle_to, selection.events.items);
        if (!row->reason)
            break;
    }
    return 0;
}

static int examine(struct listing *listing, const name_list *names)
{
    VECTOR_RESERVE(listing->lookup->arena, &listing->rows, names->count);
    VECTOR_EACH (known, names) {
        struct row *row = &listing->rows.items[listing->rows.count++];
        *row = (struct row){.known = known};
        if (known->kind == NAME_EVENT        ? examine_event(listing, row)
            : known->kind == NAME_TRACEPOINT ? examine_tracepoint(listing, row)
                                             : examine_metric(listing, row))
            return -1;
    }
    return 0;
}

static json_t *row_json(struct lookup *lookup, const struct row *row)
{
    const struct known_name *known = row->known;
    const struct event_part *part = row->event.parts.count ? row->event.parts.items : NULL;
    json_t *object = json_pack("{so ss so so}", "name", json_text(known->name), "kind",
                               name_kind_name(known->kind), "topic", json_text(known->topic),
                               "description", json_text(known->description));
    if (part) {
        string_list modifiers = part_modifiers(part, lookup->arena, false);
        const char *config =
            row->event.parts.count == 1 ? hexadecimal(lookup->arena, part_config(part)) : NULL;
        json_object_update_new(
            object, json_pack("{so so so so so}", "resolved", json_text(row->event.resolved),
                              "config", json_text(config), "counters",
                              counters_json(part_general_counters(part), part_fixed_counters(part)),
                              "modifiers", json_strings(&modifiers), "remarks",
                              json_text(part_remarks(part, lookup->arena))));
    }
    json_object_set_new(object, "available", json_boolean(!row->reason));
    if (row->user_only)
        json_object_set_new(object, "user_only", json_true());
    if (row->reason)
        json_object_set_new(object, "reason", json_text(row->reason));
    return object;
}

static const char *full_description(struct arena *arena, const struct row *row)
{
    const struct event *event = &row->event;
    const char *remarks = event->parts.count ? part_remarks(event->parts.items, arena) : NULL;
    struct buffer text = {.arena = arena};
    buffer_add(&text, row->known->description);
    if (event->parts.count && event->parts.items->has_native &&
        !text_contains(text_of(event->resolved), row->known->name))
        buffer_format(&text, "%s= %s", text.length ? " " : "", event->resolved);
    if (remarks && (event->parts.items->has_native || !event->parts.items->core))
        buffer_format(&text, "%s(%s)", text.length ? " " : "", remarks);
    return buffer_string(&text);
}

/* Reasons are said once below the table, and rows refer to them by number. */
static size_t footnote(struct arena *arena, struct map *index, string_list *reasons,
                       const char *reason)
{
    struct map_entry *entry = map_add(index, arena, reason, strlen(reason));
    if (entry->index == NO_INDEX) {
        VECTOR_PUSH(arena, reasons, reason);
        entry->index = reasons->count;
    }
    return entry->index;
}

static void write_notes(struct listing *listing, const string_list *reasons)
{
    struct lookup *lookup = listing->lookup;
    output_gap(&lookup->output);
    for (size_t i = 0; i < reasons->count; i++)
        output_paragraph(&lookup->output, STYLE_DIM, "[%zu] %s", i + 1, reasons->items[i]);
    VECTOR_EACH (row, &listing->rows) {
        if (!row->event.parts.count)
            continue;
        struct event_part plain = row->event.parts.items[0];
        plain.definition = NULL;
        string_list fields = part_modifiers(&plain, lookup->arena, false);
        if (!fields.count)
            continue;
        output_paragraph(&lookup->output, STYLE_DIM,
                         "Core events of %s take the modifiers :u :k :p :counter=N :%s",
                         machine_name(lookup->machine), joined(lookup->arena, &fields, " :"));
        return;
    }
}

static void write_table(struct listing *listing)
{
    static const char *const titles[] = {"name",      "topic",     "counters",
                                         "modifiers", "available", "description"};
    struct lookup *lookup = listing->lookup;
    struct arena *arena = lookup->arena;
    struct table table = {.arena = arena};
    struct map index = {0};
    string_list reasons = {0};
    bool csv = lookup->output.format == FORMAT_CSV;
    table_columns(&table, titles, COUNT_OF(titles), ALIGN_LEFT);
    if (csv)
        table_column(&table, "reason", ALIGN_LEFT);
    VECTOR_EACH (row, &listing->rows) {
        const struct event_part *part = row->event.parts.count ? row->event.parts.items : NULL;
        string_list modifiers = part ? part_modifiers(part, arena, !csv) : (string_list){0};
        for (size_t i = 0; !csv && i < modifiers.count; i++)
            modifiers.items[i] =
                arena_copy(arena, modifiers.items[i], strcspn(modifiers.items[i], "="));
        table_text(&table, STYLE_BOLD, row->known->name);
        table_text(&table, STYLE_DIM, row->known->topic);
        table_text(&table, STYLE_PLAIN, part ? counters_text(arena, part) : NULL);
        table_text(&table, STYLE_PLAIN, joined(arena, &modifiers, " "));
        if (row->reason && !csv)
            table_cell(&table, STYLE_BAD, "no [%zu]",
                       footnote(arena, &index, &reasons, row->reason));
        else
            table_text(&table, STYLE_GOOD,
                       row->reason                    ? "no"
                       : row->user_only               ? "as :u"
                       : lookup->machine->host || csv ? "yes"
                                                      : NULL);
        table_text(&table, STYLE_PLAIN, full_description(arena, row));
        if (csv)
            table_text(&table, STYLE_PLAIN, row->reason);
    }
    table_write(&table, &lookup->output);
    write_notes(listing, &reasons);
}

int listing_write_names(struct lookup *lookup, const name_list *names)
{
    struct listing listing = {.lookup = lookup,
                              .admission = {lookup->machine, lookup->arena, .target = TARGET_SELF}};
    int status = examine(&listing, names);
    perf_admission_end(&listing.admission);
    if (status)
        return -1;
    if (lookup->output.format != FORMAT_JSON) {
        write_table(&listing);
        return 0;
    }
    json_t *array = json_array();
    VECTOR_EACH (row, &listing.rows)
        json_array_append_new(array, row_json(lookup, row));
    output_json(&lookup->output, array, false);
    return 0;
}

int listing_write_cpus(struct lookup *lookup, const name_list *cpus)
{
    static const char *const titles[] = {"name", "aliases", "this", "description"};
    struct arena *arena = lookup->arena;
    struct table table = {.arena = arena};
    json_t *array = json_array();
    table_columns(&table, titles, COUNT_OF(titles), ALIGN_LEFT);
    VECTOR_EACH (cpu, cpus) {
        bool chosen = strcmp(cpu->name, machine_name(lookup->machine)) == 0;
        string_list aliases = {0};
        for (struct text rest = text_of(cpu->topic), alias;
             rest.length && text_split(&rest, ',', &alias);)
            VECTOR_PUSH(arena, &aliases, arena_copy(arena, alias.start, alias.length));
        table_text(&table, STYLE_BOLD, cpu->name);
        table_text(&table, STYLE_DIM, joined(arena, &aliases, " "));
        table_text(&table, STYLE_GOOD, chosen ? "yes" : NULL);
        table_text(&table, STYLE_PLAIN, cpu->description);
        json_array_append_new(array, json_pack("{so so sb so}", "name", json_text(cpu->name),
                                               "aliases", json_strings(&aliases), "this", chosen,
                                               "description", json_text(cpu->description)));
    }
    if (lookup->output.format == FORMAT_JSON) {
        output_json(&lookup->output, array, false);
        return 0;
    }
    json_decref(array);
    table_write(&table, &lookup->output);
    return 0;
}
