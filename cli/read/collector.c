#include "read/collector.h"

#include "base/clock.h"
#include "base/id_list.h"
#include "read/capacity.h"
#include "read/place.h"
#include "result/cgroups.h"

#include <inttypes.h>

struct collector_column {
    index_list copies; /* for an event's second line in a round, its third, and so on */
    double first_percent;
    uint64_t counted_lines, starved_lines;
    struct value absence; /* why a line had no count */
    bool is_duration;
    uint64_t next_round; /* the first whose duration is still to be added */
};

struct sighting {
    uint64_t round;
    size_t lines;
};

struct collector_place {
    struct result_key key;
    struct result_row *row; /* NULL for the whole */
    int64_t run;
    VECTOR(struct sighting) sightings; /* for each name */
};

bool count_line_take_absence(struct count_line *reading, struct text text)
{
    if (text_is(text, "<not counted>"))
        reading->value = value_unavailable(TALLY_CAUSE_NOT_COUNTED, "the file says not counted");
    else if (text_is(text, "<not supported>"))
        reading->value = value_unavailable(TALLY_CAUSE_UNSUPPORTED, "the file says not supported");
    else
        return false;
    return true;
}

bool count_line_may_have_fraction(const struct count_line *reading)
{
    return reading->unit.length && !text_is(reading->unit, "ns");
}

static struct result_row *run_row(struct collector *collector)
{
    if (!collector->run_row)
        collector->run_row =
            result_row(collector->result, collector->run ? key_of(BY_RUN, collector->run + 1)
                                                         : (struct result_key){0});
    return collector->run_row;
}

static size_t add_column(struct collector *collector, struct result_event event, double percent)
{
    struct result *result = collector->result;
    size_t room = result->row_capacity;
    size_t column = result_add_event(result, event);
    struct text name = text_of(event.name);
    VECTOR_PUSH(collector->arena, &collector->columns,
                (struct collector_column){.first_percent = percent,
                                          .is_duration = text_take_prefix(&name, METRIC_DURATION)});
    if (collector->interval)
        result_widen_row(result, collector->interval, room);
    else
        collector->interval = result_loose_row(result, (struct result_key){0});
    return column;
}

/* "data_read [uncore_imc_0]" is a part of data_read, and "cycles [cpu_atom]" is cpu_atom/cycles/.
 */
static const char *column_name(struct arena *arena, struct text name, bool *is_part)
{
    const char *bracket = memchr(name.start, '[', name.length);
    *is_part = false;
    if (!bracket || bracket == name.start || name.start[name.length - 1] != ']')
        return arena_copy(arena, name.start, name.length);
    struct text stem = text_trim((struct text){name.start, (size_t)(bracket - name.start)});
    struct text pmu = {bracket + 1, name.length - (size_t)(bracket - name.start) - 2};
    struct text rest = pmu;
    if (text_take_prefix(&rest, "cpu_") || text_take_prefix(&rest, "armv"))
        return arena_format(arena, "%.*s/%.*s/", TEXT_ARGUMENT(pmu), TEXT_ARGUMENT(stem));
    *is_part = true;
    return arena_copy(arena, stem.start, stem.length);
}

/* A name takes any letter case, but its modifiers keep theirs: cycles:h is not cycles:H. */
static struct text folded(struct arena *arena, struct text name)
{
    size_t end = name.length;
    while (end && name.start[end - 1] && strchr("ukhpPGHIiDW", name.start[end - 1]))
        end--;
    if (!end || (name.start[end - 1] != ':' && name.start[end - 1] != '/'))
        end = name.length;
    char *copy = arena_copy(arena, name.start, name.length);
    for (size_t i = 0; i < end; i++)
        copy[i] = (char)ascii_lower(copy[i]);
    return (struct text){copy, name.length};
}

static size_t add_name(struct collector *collector, const struct count_line *reading)
{
    struct text text = reading->event;
    struct arena *arena = collector->result->arena;
    bool is_part = false;
    struct result_event event = {.name = column_name(arena, text, &is_part),
                                 .unit =
                                     arena_copy(arena, reading->unit.start, reading->unit.length)};
    size_t column = is_part ? result_find_event(collector->result, event.name) : NO_INDEX;
    if (column == NO_INDEX)
        column = add_column(collector, event, reading->percent_running);
    VECTOR_PUSH(collector->arena, &collector->column_of_name, column);
    return collector->column_of_name.count - 1;
}

static size_t name_of(struct collector *collector, const struct count_line *reading)
{
    struct text text = reading->event;
    size_t name = map_find(&collector->name_index, text.start, text.length);
    if (name != NO_INDEX)
        return name;
    struct text key = folded(collector->arena, text);
    struct map_entry *entry =
        map_add(&collector->name_index, collector->arena, key.start, key.length);
    if (entry->index == NO_INDEX)
        entry->index = add_name(collector, reading);
    name = entry->index;
    map_add(&collector->name_index, collector->arena, text.start, text.length)->index = name;
    return name;
}

static struct collector_place *place_of(struct collector *collector,
                                        const struct count_line *reading)
{
    struct text text = reading->place;
    if (reading->cgroup.length) {
        collector->place_key = (struct buffer){.arena = collector->arena,
                                               .bytes = collector->place_key.bytes,
                                               .capacity = collector->place_key.capacity};
        buffer_add_text(&collector->place_key, reading->place);
        buffer_add(&collector->place_key, "\n");
        buffer_add_text(&collector->place_key, reading->cgroup);
        text = (struct text){collector->place_key.bytes, collector->place_key.length};
    }
    struct map_entry *entry = map_add(&collector->place_index, collector->arena,
                                      text.length ? text.start : "", text.length);
    if (entry->index == NO_INDEX) {
        struct result_key key = place_key(collector->result, reading->place);
        if (reading->cgroup.length)
            key = key_with(key, BY_CGROUP, result_label(collector->result, reading->cgroup));
        entry->index = collector->places.count;
        VECTOR_PUSH(collector->arena, &collector->places, (struct collector_place){.key = key});
    }
    struct collector_place *place = &collector->places.items[entry->index];
    if (place->key.dimensions && (!place->row || place->run != collector->run)) {
        place->run = collector->run;
        place->row = result_row(collector->result,
                                collector->run ? key_with(place->key, BY_RUN, collector->run + 1)
                                               : place->key);
    }
    return place;
}

/* How many lines this round has had for the name at this place. */
static size_t count_sighting(struct collector *collector, struct collector_place *place,
                             size_t name)
{
    while (place->sightings.count <= name)
        VECTOR_PUSH(collector->arena, &place->sightings, (struct sighting){0});
    struct sighting *sighting = &place->sightings.items[name];
    if (sighting->round != collector->round)
        *sighting = (struct sighting){.round = collector->round};
    return sighting->lines++;
}

static void close_interval(struct collector *collector)
{
    if (!collector->time)
        return;
    collector->interval->key = key_of(BY_TIME, collector->time);
    collector->interval->seconds =
        seconds_of((uint64_t)(collector->time - collector->earlier_time));
    if (!collector->run)
        result_add_interval(collector->result, collector->interval);
    result_clear_row(collector->result, collector->interval);
    run_row(collector)->seconds = seconds_of((uint64_t)collector->time);
    collector->earlier_time = collector->time;
    collector->round++;
}

void collector_next_run(struct collector *collector)
{
    if (!collector->run_has_counts)
        return;
    close_interval(collector);
    if (!collector->run) {
        struct result_row *first = result_row(collector->result, key_of(BY_RUN, 1));
        result_add_row(collector->result, first, collector->result->total);
        first->seconds = collector->result->total->seconds;
    }
    collector->run++;
    collector->round++;
    collector->run_row = NULL;
    collector->time = collector->earlier_time = 0;
    collector->run_has_counts = false;
}

void collector_set_seconds(struct collector *collector, double seconds)
{
    run_row(collector)->seconds = seconds;
}

/*
 * A line without a count adds nothing: its task slept, or its CPU has no such event. But one that
 * waited for a counter in vain leaves the sum short.
 */
static void add_to_row(struct result_row *row, size_t column, const struct value *value,
                       bool starved)
{
    struct value *sum = &row->counts[column];
    if (value_known(value) && !value_known(sum)) {
        bool short_of_some = !result_count_is_blank(sum);
        *sum = *value;
        if (short_of_some)
            sum->status = TALLY_ESTIMATED;
    } else if (value_known(value)) {
        value_add(sum, value);
    } else if (starved && value_known(sum)) {
        sum->status = TALLY_ESTIMATED;
    } else if (starved) {
        *sum = *value;
    }
}

static void add_to_rows(struct collector *collector, const struct count_line *reading,
                        struct result_row *place_row, size_t column)
{
    struct value value = reading->value;
    bool partial = reading->percent_running < 100;
    if (partial && value_known(&value)) {
        value.status = TALLY_ESTIMATED;
        value.coverage = reading->percent_running / 100;
    }
    bool starved = partial && value.cause == TALLY_CAUSE_NOT_COUNTED;
    struct collector_column *tally = &collector->columns.items[column];
    tally->counted_lines += value_known(&value) && !collector->run;
    tally->starved_lines += starved && !collector->run;
    if (!value_known(&value))
        tally->absence = value;
    if (place_row)
        add_to_row(place_row, column, &value, starved);
    /* The same time passes for every CPU and thread. */
    if (tally->is_duration && value_known(&value)) {
        if (collector->round < tally->next_round)
            return;
        tally->next_round = collector->round + 1;
    }
    add_to_row(run_row(collector), column, &value, starved);
    if (reading->time)
        add_to_row(collector->interval, column, &value, starved);
}

static size_t copy_of(struct collector *collector, size_t column, size_t repeat, double percent)
{
    if (repeat > collector->columns.items[column].copies.count) {
        struct result_event copy = collector->result->events.items[column];
        copy.is_copy = true;
        copy.original = column;
        size_t added = add_column(collector, copy, percent);
        VECTOR_PUSH(collector->arena, &collector->columns.items[column].copies, added);
    }
    return collector->columns.items[column].copies.items[repeat - 1];
}

int collector_add(struct collector *collector, const struct count_line *reading, tally_error *error)
{
    /* The summary after the intervals repeats their sum. */
    if (collector->time && !reading->time)
        return 0;
    if (reading->time < collector->time || (reading->time && !collector->time))
        collector_next_run(collector);
    else if (reading->time > collector->time)
        close_interval(collector);
    collector->time = reading->time;
    collector->run_has_counts = true;

    size_t name = name_of(collector, reading);
    struct collector_place *place = place_of(collector, reading);
    size_t repeat = count_sighting(collector, place, name);
    if (repeat && collector->refuses_repeats)
        return FAIL(error, EINVAL,
                    "%.*s has a count already; keep one row, or add a cpu or a time column",
                    TEXT_ARGUMENT(reading->event));
    if (repeat >= MOST_REPEATS)
        return 0;
    size_t column = collector->column_of_name.items[name];
    add_to_rows(collector, reading, place->row,
                repeat ? copy_of(collector, column, repeat, reading->percent_running) : column);
    return capacity_check(collector->result, error);
}

/* perf prints a group's events together, all with the same coverage. */
static void number_slices(struct collector *collector)
{
    struct result_event *events = collector->result->events.items;
    size_t *last_slice = ARENA_NEW(collector->arena, size_t, collector->columns.count);
    size_t slice = 0;
    for (size_t i = 0; i < collector->columns.count; i++) {
        size_t original = events[i].is_copy ? events[i].original : i;
        const struct collector_column *columns = collector->columns.items;
        if (!i || last_slice[original] == slice ||
            columns[i].first_percent != columns[i - 1].first_percent)
            slice++;
        events[i].slice = last_slice[original] = slice;
    }
}

static void fill_from_copies(const struct result *result, struct result_row *row)
{
    for (size_t i = 0; i < result->events.count; i++) {
        const struct result_event *event = &result->events.items[i];
        if (event->is_copy && value_known(&row->counts[i]) &&
            !value_known(&row->counts[event->original]))
            row->counts[event->original] = row->counts[i];
    }
}

static void settle_copies(struct collector *collector)
{
    struct result *result = collector->result;
    bool any = false;
    bool all = true;
    for (size_t i = 0; i < result->events.count; i++) {
        any |= result->events.items[i].is_copy;
        all &= result->events.items[i].is_copy || collector->columns.items[i].copies.count;
    }
    if (!any)
        return;
    if (all)
        result_note(result,
                    "Every event is listed more than once, and its first line is the total. "
                    "If these are runs, save them with perf's -o FILE --append.");
    number_slices(collector);
    fill_from_copies(result, result->total);
    VECTOR_EACH (row, &result->rows)
        fill_from_copies(result, *row);
    VECTOR_EACH (row, &result->timeline)
        fill_from_copies(result, *row);
}

static void settle_total(struct collector *collector, size_t column)
{
    struct result *result = collector->result;
    const struct collector_column *tally = &collector->columns.items[column];
    struct value *total = &result->total->counts[column];
    if (tally->starved_lines && tally->counted_lines) {
        total->coverage = (total->coverage > 0 ? total->coverage : 1) *
                          (double)tally->counted_lines /
                          (double)(tally->counted_lines + tally->starved_lines);
        result_note(result, "Some lines say that an event got no counter. Its total is the sum "
                            "of its other lines, and so too low.");
    }
    for (size_t i = 0; collector->run && i < result->rows.count && !value_known(total); i++) {
        const struct result_row *row = result->rows.items[i];
        if (row->key.dimensions == key_of(BY_RUN, 0).dimensions &&
            value_known(&row->counts[column]))
            *total = row->counts[column];
    }
    if (!value_known(total) && tally->absence.reason)
        *total = tally->absence;
}

static bool cgroups_overlap(const struct collector *collector)
{
    id_list labels = {0};
    VECTOR_EACH (place, &collector->places)
        if (key_has(&place->key, BY_CGROUP))
            id_list_add(&labels, collector->arena, (int)place->key.at[BY_CGROUP]);
    string_list cgroups = {0};
    VECTOR_EACH (label, &labels)
        VECTOR_PUSH(collector->arena, &cgroups, collector->result->labels.items[*label]);
    return memchr(cgroups_find_nested(collector->arena, &cgroups), true, cgroups.count);
}

void collector_finish(struct collector *collector)
{
    struct result *result = collector->result;
    close_interval(collector);
    struct result_row *total = result_row(result, (struct result_key){0});
    for (size_t i = 0; i < result->events.count; i++)
        settle_total(collector, i);
    settle_copies(collector);
    int64_t runs = collector->run + collector->run_has_counts;
    if (runs > 1)
        result_note(result,
                    "The file holds %" PRId64 " runs, which are not added up: each total is that "
                    "of the first run that counted the event.",
                    runs);
    if (!cgroups_overlap(collector))
        return;
    result->interval_count = 0;
    for (size_t i = 0; i < result->events.count; i++)
        total->counts[i] = value_unavailable(
            TALLY_CAUSE_UNDEFINED, "one cgroup lies inside another, so their sum is no total");
}
