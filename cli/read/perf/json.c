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
    KEY_VARIANCE,
    KEY_COUNT
};

#define KNOWN_KEY(name, key)                                                                       \
    {                                                                                              \
        {name, sizeof(name) - 1}, key                                                              \
    }

static const struct {
    struct text name;
    enum key key;
} known_keys[] = {KNOWN_KEY("counter-value", KEY_VALUE), KNOWN_KEY("unit", KEY_UNIT),
                  KNOWN_KEY("event", KEY_EVENT),         KNOWN_KEY("pcnt-running", KEY_PERCENT),
                  KNOWN_KEY("interval", KEY_INTERVAL),   KNOWN_KEY("variance", KEY_VARIANCE),
                  KNOWN_KEY("cgroup", KEY_CGROUP),       KNOWN_KEY("cpu", KEY_CPU),
                  KNOWN_KEY("core", KEY_PLACE),          KNOWN_KEY("socket", KEY_PLACE),
                  KNOWN_KEY("die", KEY_PLACE),           KNOWN_KEY("node", KEY_PLACE),
                  KNOWN_KEY("cache", KEY_PLACE),         KNOWN_KEY("cluster", KEY_PLACE),
                  KNOWN_KEY("thread", KEY_PLACE)};

/* The object so far. A tool such as jq may have spread it over lines. */
struct object {
    struct buffer values[KEY_COUNT];
};

static struct text value_of(const struct object *object, enum key key)
{
    return (struct text){object->values[key].bytes, object->values[key].length};
}

static enum key key_named(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(known_keys); i++)
        if (name.length == known_keys[i].name.length &&
            memcmp(name.start, known_keys[i].name.start, name.length) == 0)
            return known_keys[i].key;
    return KEY_COUNT;
}

static void keep(struct object *object, enum key key, struct text value, bool escaped)
{
    struct buffer *kept = &object->values[key];
    json_t *string =
        escaped ? json_loadb(value.start - 1, value.length + 2, JSON_DECODE_ANY, NULL) : NULL;
    kept->length = 0;
    if (key == KEY_CPU)
        buffer_add(kept, "CPU");
    buffer_add_text(kept, string ? text_of(json_string_value(string)) : value);
    json_decref(string);
}

static int close_object(struct collector *collector, struct object *object, tally_error *error)
{
    struct count_line count = {
        .event = value_of(object, KEY_EVENT),
        .unit = value_of(object, KEY_UNIT),
        .cgroup = value_of(object, KEY_CGROUP),
        .place = value_of(object, object->values[KEY_CPU].length ? KEY_CPU : KEY_PLACE),
        .percent_running = 100};
    struct text numeral = value_of(object, KEY_VALUE);
    place_any_time(value_of(object, KEY_INTERVAL), &count.time);
    bool is_perfs = numeral_plain(value_of(object, KEY_PERCENT), &count.percent_running);
    if (object->values[KEY_VARIANCE].length && numeral.length)
        result_note(collector->result, PERF_UNNUMBERED_RUNS);
    for (enum key key = 0; key < KEY_COUNT; key++)
        object->values[key].length = 0;
    if (!numeral.length && !(count.event.length && is_perfs))
        return 0;
    if (!count.event.length || !numeral.length)
        return FAIL(error, EINVAL,
                    "the object lacks its \"%s\"; if the file was cut off, delete this line",
                    numeral.length ? "event" : "counter-value");
    if (count_line_read_value(&count, numeral, MARK_IS_DECIMAL, error))
        return -1;
    return collector_add(collector, &count, error);
}

static const char *next_quote(const char *at, const char *end)
{
    const char *quote = memchr(at, '"', (size_t)(end - at));
    return quote ? quote : end;
}

/* A name may hold quotes, so perf's string ends only before the next key or the object's end. */
static bool ends_raw_string(const char *quote, const char *end, enum key key)
{
    struct text rest = {quote + 1, (size_t)(end - quote - 1)};
    if (key == KEY_PLACE && !ascii_is_digit(quote[-1]))
        return false;
    if (rest.length < 3 || *rest.start == '"')
        return true;
    if (key == KEY_PLACE || key == KEY_CGROUP || key == KEY_EVENT) {
        const char *close = memcmp(rest.start, ", \"", 3) == 0 ? next_quote(quote + 4, end) : end;
        return (end - close > 2 && close[1] == ' ' && close[2] == ':') ||
               text_equals(text_trim(rest), "}");
    }
    return true;
}

/* `at` is on the opening quote. Gives the closing one. */
static const char *string_end(const char *at, const char *end, enum key key, bool is_raw)
{
    if (!is_raw) {
        for (at++; at < end && *at != '"'; at++)
            at += *at == '\\' && at + 1 < end;
        return at;
    }
    do
        at = next_quote(at + 1, end);
    while (at < end && !ends_raw_string(at, end, key));
    return at;
}

static const char *number_end(const char *at, const char *end)
{
    while (at < end && *at != ' ' && *at != '}' &&
           (*at != ',' || (at + 1 < end && ascii_is_digit(at[1]))))
        at++;
    return at;
}

static int read_line(struct collector *collector, struct object *object, struct text line,
                     tally_error *error)
{
    const char *end = line.start + line.length;
    for (const char *at = line.start; at < end;) {
        if (*at != '"') {
            /* Some versions of perf leave an object open. */
            bool closes = *at == '}' || (*at == '{' && object->values[KEY_PERCENT].length);
            if (closes && close_object(collector, object, error))
                return -1;
            at++;
            continue;
        }
        const char *close = next_quote(at + 1, end);
        /* perf puts a space before the colon, and a tool that escapes names does not. */
        bool is_raw = end - close > 2 && close[1] == ' ' && close[2] == ':';
        if (!is_raw && (end - close < 2 || close[1] != ':')) {
            at++; /* a stray quote, in the command's own output */
            continue;
        }
        enum key key = key_named((struct text){at + 1, (size_t)(close - at - 1)});
        for (at = close + 2 + is_raw; at < end && *at == ' ';)
            at++;
        bool is_string = at < end && *at == '"';
        close = is_string ? string_end(at, end, key, is_raw) : number_end(at, end);
        struct text value = {at + is_string, (size_t)(close - at) - is_string};
        if (key == KEY_VALUE && object->values[key].length)
            return FAIL(error, EINVAL, "the object before this one is cut off; delete it");
        if (key != KEY_COUNT)
            keep(object, key, value,
                 is_string && !is_raw && close < end && memchr(value.start, '\\', value.length));
        at = close + (is_string && close < end);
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
    if (!object.values[KEY_VALUE].length && !object.values[KEY_INTERVAL].length)
        return 0;
    error_format(error, EINVAL, "the last object is cut off; delete this line");
    return lines_blame(lines, error);
}
