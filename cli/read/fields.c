#include "read/fields.h"

#include "base/map.h"

enum {
    MOST_CELLS = 1 << 16,
    LONGEST_ROW = 1 << 24
};

static inline const char *find_separator(struct text separator, const char *at, const char *end)
{
    /* Cells are too short for memchr to pay. */
    for (const char first = *separator.start; at < end; at++)
        if (*at == first &&
            (separator.length == 1 || ((size_t)(end - at) >= separator.length &&
                                       memcmp(at, separator.start, separator.length) == 0)))
            return at;
    return end;
}

enum quoting {
    QUOTES_NONE, /* a quote is an ordinary letter unless it encloses the whole cell */
    QUOTES_CLOSED,
    QUOTES_OPEN
};

/* For closed quotes, gives the cell and moves `start` to its end. */
static enum quoting take_quoted(struct fields *fields, const char **start, const char *end,
                                struct text *cell)
{
    char *copy = fields->unquoted.bytes + fields->unquoted.length;
    size_t length = 0;
    for (const char *at = *start + 1; at < end; at++) {
        if (*at != '"' || (++at < end && *at == '"')) {
            copy[length++] = *at;
            continue;
        }
        const char *next = find_separator(fields->separator, at, end);
        if (text_trim((struct text){at, (size_t)(next - at)}).length)
            return QUOTES_NONE;
        fields->unquoted.length += length;
        *cell = (struct text){copy, length};
        *start = next;
        return QUOTES_CLOSED;
    }
    return fields->in_one_line ? QUOTES_NONE : QUOTES_OPEN;
}

bool fields_split(struct fields *fields, struct text line)
{
    /* Room for the whole line, so that no cell moves. */
    fields->unquoted.length = 0;
    buffer_extend(&fields->unquoted, line.length + 1);
    fields->unquoted.length = fields->cells.count = 0;
    const struct text separator = fields->separator;
    const char *end = line.start + line.length;
    for (const char *at = line.start;; at += separator.length) {
        while (at < end && *at == ' ' && *separator.start != ' ')
            at++;
        struct text cell = {at, 0};
        enum quoting quoting =
            at < end && *at == '"' ? take_quoted(fields, &at, end, &cell) : QUOTES_NONE;
        if (quoting == QUOTES_OPEN)
            return false;
        if (quoting == QUOTES_NONE) {
            at = find_separator(separator, at, end);
            cell.length = (size_t)(at - cell.start);
            while (cell.length && ascii_is_space(cell.start[cell.length - 1]))
                cell.length--;
        }
        if (fields->cells.count == fields->cells.capacity) {
            if (fields->cells.count >= MOST_CELLS)
                return true;
            VECTOR_RESERVE(fields->unquoted.arena, &fields->cells, 1);
        }
        fields->cells.items[fields->cells.count++] = cell;
        if (at == end)
            return true;
    }
}

static bool has_odd_quotes(struct text line)
{
    size_t quotes = 0;
    for (size_t i = 0; i < line.length; i++)
        quotes += line.start[i] == '"';
    return quotes % 2;
}

static bool split_over_lines(struct fields *fields, struct lines *lines, struct text line)
{
    size_t first = lines->number;
    struct buffer *row = &fields->joined_lines;
    *row = (struct buffer){
        .arena = fields->unquoted.arena, .bytes = row->bytes, .capacity = row->capacity};
    buffer_add_text(row, line);
    while (row->length < LONGEST_ROW && lines_next(lines, &line)) {
        buffer_add(row, "\n");
        buffer_add_text(row, line);
        if (!has_odd_quotes(line))
            continue;
        if (fields_split(fields, (struct text){row->bytes, row->length}))
            return true;
        break;
    }
    lines->number = first;
    lines->failure = lines->failure ? lines->failure : LINES_OPEN_QUOTE;
    return false;
}

bool fields_next(struct fields *fields, struct lines *lines)
{
    struct text line;
    while (lines_next(lines, &line)) {
        if (!fields_split(fields, line) && !split_over_lines(fields, lines, line))
            return false;
        while (fields->cells.count && !VECTOR_LAST(&fields->cells)->length)
            fields->cells.count--;
        if (fields->cells.count)
            return true;
    }
    return false;
}

struct text fields_joined(const struct fields *fields, size_t first, size_t count)
{
    const struct buffer *unquoted = &fields->unquoted;
    if (first + count > fields->cells.count)
        return fields_at(fields, first);
    const struct text *cells = fields->cells.items + first;
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)cells[i].start - (uintptr_t)unquoted->bytes < unquoted->capacity)
            return *cells;
    return (struct text){cells->start,
                         (size_t)(cells[count - 1].start - cells->start) + cells[count - 1].length};
}

void fields_join(struct fields *fields, size_t first, size_t count)
{
    struct text joined = fields_span(fields, first, count);
    if (joined.length == fields_at(fields, first).length)
        return;
    struct text *cells = fields->cells.items + first;
    *cells = joined;
    fields->cells.count -= count - 1;
    memmove(cells + 1, cells + count, (fields->cells.count - first - 1) * sizeof *cells);
}

size_t fields_event_width(const struct fields *fields, size_t first)
{
    size_t slashes = 0;
    for (size_t last = first; last < fields->cells.count; last++) {
        struct text cell = fields->cells.items[last];
        const char *end = cell.start + cell.length;
        for (const char *at = cell.start; (at = memchr(at, '/', (size_t)(end - at))); at++)
            slashes++;
        if (slashes % 2 == 0)
            return last - first + 1;
    }
    return 1;
}
