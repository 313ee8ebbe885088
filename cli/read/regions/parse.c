#include "read/regions/parse.h"

#include "self/recipe.h"

#include <math.h>

#define DAMAGED(error, what) FAIL((error), EINVAL, "the region file is damaged: " what)

enum {
    MOST_COLUMNS = 2 * RECIPE_MOST_SUMS
};

struct entry {
    struct text key;
    const char *text;
    uint64_t number; /* UINT64_MAX if the text is none */
};

static bool take_double(const struct entry *entry, double *number)
{
    memcpy(number, &entry->number, sizeof *number);
    return isfinite(*number);
}

/* False if the value cannot be right. */
static bool take_column_entry(struct parsed_file *file, struct arena *arena,
                              const struct entry *entry)
{
    struct file_column *column = VECTOR_LAST(&file->columns);
    struct result_event *event = &column->event;
    uint64_t number = entry->number, limit = UINT64_MAX;
    if (text_equals(entry->key, "unit")) {
        event->unit = entry->text;
    } else if (text_equals(entry->key, "resolved")) {
        event->resolved = entry->text;
    } else if (text_equals(entry->key, "reason")) {
        column->absence.reason = entry->text;
    } else if (text_equals(entry->key, "input")) {
        VECTOR_PUSH(arena, &column->inputs, entry->text);
    } else if (text_equals(entry->key, "scale")) {
        return take_double(entry, &column->scale);
    } else if (text_equals(entry->key, "duration")) {
        column->is_duration = number;
    } else if (text_equals(entry->key, "implied")) {
        event->implied = number;
    } else if (text_equals(entry->key, "privilege")) {
        event->privilege = (enum privilege)number;
        limit = PRIVILEGE_IGNORED;
    } else if (text_equals(entry->key, "cause")) {
        column->absence.cause = (tally_cause)number;
        limit = TALLY_CAUSE_UNDEFINED;
    } else if (text_equals(entry->key, "slice")) {
        event->slice = number;
        limit = RECIPE_MOST_SUMS;
    } else if (text_equals(entry->key, "copy-of")) {
        event->is_copy = true;
        event->original = number;
        return number < file->columns.count - 1;
    } else if (text_equals(entry->key, "sum")) {
        VECTOR_PUSH(arena, &column->sums, number);
        return number < file->header.sum_count && column->sums.count <= file->header.sum_count;
    }
    return number <= limit;
}

/* Keys that this version does not know are passed over. */
static bool take_entry(struct parsed_file *file, struct arena *arena, const struct entry *entry)
{
    if (text_equals(entry->key, "cpu"))
        file->cpu = entry->text;
    else if (text_equals(entry->key, "host"))
        file->host = entry->text;
    else if (text_equals(entry->key, "failure"))
        file->failure = entry->text;
    else if (text_equals(entry->key, "word"))
        VECTOR_PUSH(arena, &file->command, entry->text);
    else if (text_equals(entry->key, "metrics"))
        VECTOR_PUSH(arena, &file->metrics, entry->text);
    else if (text_equals(entry->key, "summary"))
        VECTOR_PUSH(arena, &file->summary, entry->text);
    else if (text_equals(entry->key, "constant"))
        VECTOR_PUSH(arena, &file->constants, (struct metric_constant){entry->text, 0});
    else if (text_equals(entry->key, "value"))
        return file->constants.count && take_double(entry, &VECTOR_LAST(&file->constants)->value);
    else if (text_equals(entry->key, "column"))
        VECTOR_PUSH(arena, &file->columns,
                    (struct file_column){.event.name = entry->text,
                                         .scale = 1,
                                         .absence = value_unavailable(TALLY_CAUSE_NOT_COUNTED,
                                                                      "it was not counted")});
    else if (file->columns.count)
        return take_column_entry(file, arena, entry);
    return file->columns.count <= MOST_COLUMNS;
}

static int parse_description(struct parsed_file *file, struct arena *arena, struct text rest,
                             tally_error *error)
{
    for (struct text line; text_split(&rest, '\0', &line) && line.length;) {
        struct entry entry;
        text_split(&line, '=', &entry.key);
        if (!line.start)
            return DAMAGED(error, "its description is not KEY=VALUE");
        entry.text = arena_copy(arena, line.start, line.length);
        if (!text_to_unsigned(line, &entry.number))
            entry.number = UINT64_MAX;
        if (!take_entry(file, arena, &entry))
            return DAMAGED(error, "its description has an impossible value");
    }
    return 0;
}

static bool is_sound(const struct parsed_file *file, const struct region_record *record)
{
    for (size_t i = 0; i < file->header.sum_count; i++)
        if (!isfinite(record->totals[i].mean) || !isfinite(record->totals[i].squared_deviations))
            return false;
    return memchr(record->name, '\0', sizeof record->name);
}

int region_file_parse(struct parsed_file *file, struct arena *arena, struct text bytes,
                      tally_error *error)
{
    *file = (struct parsed_file){0};
    struct region_header *header = &file->header;
    if (bytes.length < sizeof *header ||
        memcmp(bytes.start, REGION_MAGIC, sizeof header->magic) != 0)
        return FAIL(error, EINVAL, "it is no region file, or its program died while making it");
    memcpy(header, bytes.start, sizeof *header);
    if (header->version != REGION_VERSION)
        return FAIL(error, EINVAL,
                    "the region file has version %u, and this Tally reads %d; use the Tally that "
                    "the program was linked with",
                    header->version, REGION_VERSION);
    if (header->sum_count > RECIPE_MOST_SUMS || header->records_offset < sizeof *header ||
        header->records_offset % REGION_ALIGNMENT || !header->ticks_per_second)
        return DAMAGED(error, "its header is impossible");
    if (header->records_offset > bytes.length ||
        header->record_count >
            (bytes.length - header->records_offset) / region_record_size(header->sum_count))
        return DAMAGED(error, "it is cut short; copy it again");
    file->records = bytes.start + header->records_offset;
    for (size_t i = 0; i < header->record_count; i++)
        if (!is_sound(file, parsed_record(file, i)))
            return DAMAGED(error, "a record is impossible");
    struct text description = {bytes.start + sizeof *header,
                               header->records_offset - sizeof *header};
    return parse_description(file, arena, description, error);
}
