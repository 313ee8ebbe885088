#include "read/fields.h"

#include "base/map.h"

enum {
    MOST_LINES_IN_QUOTES = 100,
    MOST_CELLS = 1 << 16
};

static const char *find_separator(const struct fields *fields, const char *at, const char *end)
{
    struct text separator = fields->separator;
    /* Cells are too short for memchr to pay. */
    for (; at + separator.length <= end; at++)
        if (*at == *separator.start &&
            (separator.length == 1 || memcmp(at, separator.start, separator.length) == 0))
            return at;
    return end;
}

/* Gives what follows the closing quote, or NULL if there is none. */
static const char *take_quoted(struct buffer *unquoted, const char *at, const char *end,
                               struct text *cell)
{
    char *copy = unquoted->bytes + unquoted->length;
    *cell = (struct text){copy, 0};
    for (at++; at < end; at++) {
        if (*at == '"' && (++at == end || *at != '"')) {
            unquoted->length += cell->length;
            return at;
        }
        copy[cell->length++] = *at;
    }
    return NULL;
}

bool fields_split(struct fields *fields, struct text line)
{
    /* Room for the whole line, so that no cell moves. */
    fields->unquoted.length = 0;
    buffer_extend(&fields->unquoted, line.length + 1);
    fields->unquoted.length = fields->cells.count = 0;
    const char *end = line.start + line.length;
    for (const char *at = line.start;; at += fields->separator.length) {
        while (at < end && *at == ' ' && *fields->separator.start != ' ')
            at++;
        struct text cell = {at, 0};
        bool quoted = at < end && *at == '"';
        if (quoted)
            at = take_quoted(&fields->unquoted, at, end, &cell);
        if (!at)
            return false;
        at = fields->cells.count < MOST_CELLS ? find_separator(fields, at, end) : end;
        if (!quoted) {
            cell.length = (size_t)(at - cell.start);
            while (cell.length && ascii_is_space(cell.start[cell.length - 1]))
                cell.length--;
        }
        if (fields->cells.count == fields->cells.capacity)
            VECTOR_RESERVE(fields->unquoted.arena, &fields->cells, 1);
        fields->cells.items[fields->cells.count++] = cell;
        if (at == end)
            return true;
    }
}

static void split_over_lines(struct fields *fields, struct lines *lines, struct text line)
{
    struct buffer row = {.arena = fields->unquoted.arena};
    buffer_add_text(&row, line);
    for (int i = 0; i < MOST_LINES_IN_QUOTES && lines_next(lines, &line); i++) {
        buffer_add(&row, "\n");
        buffer_add_text(&row, line);
        if (fields_split(fields, (struct text){row.bytes, row.length}))
            return;
    }
    /* With its quote left open the row is one cell, which no reader accepts. */
    fields->cells.count = 0;
    VECTOR_PUSH(row.arena, &fields->cells, (struct text){row.bytes, row.length});
}

bool fields_next(struct fields *fields, struct lines *lines)
{
    struct text line;
    while (lines_next(lines, &line)) {
        if (!fields_split(fields, line))
            split_over_lines(fields, lines, line);
        while (fields->cells.count && !VECTOR_LAST(&fields->cells)->length)
            fields->cells.count--;
        if (fields->cells.count)
            return true;
    }
    return false;
}

void fields_join(struct fields *fields, size_t first, size_t count)
{
    struct text *cells = fields->cells.items + first;
    struct buffer *unquoted = &fields->unquoted;
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)cells[i].start - (uintptr_t)unquoted->bytes < unquoted->capacity)
            return;
    cells->length = (size_t)(cells[count - 1].start - cells->start) + cells[count - 1].length;
    fields->cells.count -= count - 1;
    memmove(cells + 1, cells + count, (fields->cells.count - first - 1) * sizeof *cells);
}

void fields_join_event(struct fields *fields, size_t first)
{
    size_t slashes = 0;
    for (size_t last = first; last < fields->cells.count; last++) {
        struct text cell = fields->cells.items[last];
        for (size_t i = 0; i < cell.length; i++)
            slashes += cell.start[i] == '/';
        if (slashes % 2)
            continue;
        if (last > first)
            fields_join(fields, first, last - first + 1);
        return;
    }
}
