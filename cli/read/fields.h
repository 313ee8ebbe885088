/* The cells of a line with separators. */
#ifndef READ_FIELDS_H
#define READ_FIELDS_H

#include "base/vector.h"
#include "read/lines.h"

typedef VECTOR(struct text) field_list;

/* Set `separator` and `unquoted.arena`. The cells are trimmed, and last until the next split. */
struct fields {
    struct text separator;
    field_list cells;
    bool in_one_line; /* a quote that its line does not close is an ordinary letter */
    struct buffer unquoted, joined_lines;
};

/* False if the line ends inside quotes. */
bool fields_split(struct fields *fields, struct text line);
/* The next row that is not empty. Quotes can span lines; one that never closes fails the lines. */
bool fields_next(struct fields *fields, struct lines *lines);

/* Empty past the last cell. */
static inline struct text fields_at(const struct fields *fields, size_t index)
{
    return index < fields->cells.count ? fields->cells.items[index] : (struct text){"", 0};
}

/* `count` cells with their separators; only the first if any was quoted. */
struct text fields_joined(const struct fields *fields, size_t first, size_t count);
static inline struct text fields_span(const struct fields *fields, size_t first, size_t count)
{
    return count == 1 ? fields_at(fields, first) : fields_joined(fields, first, count);
}

/* Makes one cell of them. */
void fields_join(struct fields *fields, size_t first, size_t count);
/* How many cells an unquoted event such as cpu/event=1,umask=2/ takes, from `first`. */
size_t fields_event_width(const struct fields *fields, size_t first);

#endif
