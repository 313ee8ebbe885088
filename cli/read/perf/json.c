/*
 * The output of perf stat -j. A JSON library cannot read it: perf writes decimal commas and
 * unescaped names. Its objects are flat, so keys and values are picked out in turn.
 */
#include "read/numeral.h"
#include "read/place.h"
#include "read/readers.h"

#include <jansson.h>

enum key {
    KEY_VALUE,
    KEY_UNIT,
    KEY_EVENT,
    KEY_PERCENT,
    KEY_INTERVAL,
    KEY_CGROUP,
    KEY_CPU,
    KEY_PLACE,
    KEY_COUNT
};

#define KNOWN_KEY(name, key)                                                                       \
    {                                                                                              \
        {name, sizeof(name) - 1}, key                                                              \
    }

static const struct {
    struct text name;
    enum key key;
} known_keys[] = {KNOWN_KEY("counter-value", KEY_VALUE),
                  KNOWN_KEY("unit", KEY_UNIT),
                  KNOWN_KEY("event", KEY_EVENT),
                  KNOWN_KEY("pcnt-running", KEY_PERCENT),
                  KNOWN_KEY("interval", KEY_INTERVAL),
                  KNOWN_KEY("cgroup", KEY_CGROUP),
                  KNOWN_KEY("cpu", KEY_CPU),
                  KNOWN_KEY("core", KEY_PLACE),
                  KNOWN_KEY("socket", KEY_PLACE),
                  KNOWN_KEY("die", KEY_PLACE),
                  KNOWN_KEY("node", KEY_PLACE),
                  KNOWN_KEY("cache", KEY_PLACE),
                  KNOWN_KEY("cluster", KEY_PLACE),
                  KNOWN_KEY("thread", KEY_PLACE)};

/* The object so far. A tool such as jq may have spread it over lines. */
struct object {
    struct buffer values[KEY_COUNT];
};

static struct text value_of(const struct object *object, enum key key)
{
    return (struct text){object->values[key].bytes, object->values[key].length};
}

static void keep(struct object *object, struct text name, struct text value, bool escaped)
{
    for (size_t i = 0; i < COUNT_OF(known_keys); i++) {
        if (name.length != known_keys[i].name.length ||
            memcmp(name.start, known_keys[i].name.start, name.length) != 0)
            continue;
        struct buffer *kept = &object->values[known_keys[i].key];
        json_t *string =
            escaped ? json_loadb(value.start - 1, value.length + 2, JSON_DECODE_ANY, NULL) : NULL;
        kept->length = 0;
        if (known_keys[i].key == KEY_CPU)
            buffer_add(kept, "CPU");
        buffer_add_text(kept, string ? text_of(json_string_value(string)) : value);
        json_decref(string);
        return;
    }
}

static int close_object(struct collector *collector, struct object *object, tally_error *error)
{
    struct count_line reading = {
        .event = value_of(object, KEY_EVENT),
        .unit = value_of(object, KEY_UNIT),
        .cgroup = value_of(object, KEY_CGROUP),
        .place = value_of(object, object->values[KEY_CPU].length ? KEY_CPU : KEY_PLACE),
        .percent_running = 100};
    struct text numeral = value_of(object, KEY_VALUE);
    struct text time = value_of(object, KEY_INTERVAL);
    double seconds = 0;
    if (time.length && !place_time(time, &reading.time) && numeral_plain(time, &seconds))
        reading.time = place_nanoseconds(seconds);
    numeral_plain(value_of(object, KEY_PERCENT), &reading.percent_running);
    for (enum key key = 0; key < KEY_COUNT; key++)
        object->values[key].length = 0;
    if (!reading.event.length || !numeral.length)
        return 0;
    if (!count_line_take_absence(&reading, numeral) &&
        numeral_require(numeral, MARK_IS_DECIMAL, &reading.value, error))
        return -1;
    return collector_add(collector, &reading, error);
}

/* `at` is on the opening quote. Gives what follows the closing one. */
static const char *take_string(const char *at, const char *end, struct text *string, bool *escaped)
{
    const char *close = memchr(at + 1, '"', (size_t)(end - at - 1));
    while (close && close[-1] == '\\' && close[-2] != '\\')
        close = memchr(close + 1, '"', (size_t)(end - close - 1));
    *string = (struct text){at + 1, (size_t)((close ? close : end) - at - 1)};
    *escaped = close && memchr(string->start, '\\', string->length);
    return close ? close + 1 : end;
}

static const char *take_number(const char *at, const char *end, struct text *number)
{
    const char *start = at;
    while (at < end && *at != ' ' && *at != '}' &&
           (*at != ',' || (at + 1 < end && ascii_is_digit(at[1]))))
        at++;
    *number = (struct text){start, (size_t)(at - start)};
    return at;
}

static int read_line(struct collector *collector, struct object *object, struct text line,
                     tally_error *error)
{
    const char *end = line.start + line.length;
    for (const char *at = line.start; at < end;) {
        if (*at != '"') {
            if (*at++ == '}' && close_object(collector, object, error))
                return -1;
            continue;
        }
        struct text name;
        struct text value;
        bool escaped = false;
        at = take_string(at, end, &name, &escaped);
        while (at < end && (*at == ' ' || *at == ':'))
            at++;
        escaped = false;
        at = at < end && *at == '"' ? take_string(at, end, &value, &escaped)
                                    : take_number(at, end, &value);
        keep(object, name, value, escaped);
    }
    return 0;
}

int perf_json_read(struct collector *collector, struct lines *lines, tally_error *error)
{
    struct object object = {0};
    for (enum key key = 0; key < KEY_COUNT; key++)
        object.values[key].arena = collector->arena;
    struct text line;
    while (lines_next(lines, &line)) {
        if (line.length && *line.start == '#' && text_take_prefix(&line, PERF_RUN_START))
            collector_next_run(collector);
        else if (read_line(collector, &object, line, error))
            return lines_blame(lines, error);
    }
    if (!object.values[KEY_VALUE].length)
        return 0;
    error_format(error, EINVAL, "the last object is cut off; delete this line");
    return lines_blame(lines, error);
}
