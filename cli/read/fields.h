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
    struct buffer unquoted;
};

/* False if the line ends inside quotes. */
bool fields_split(struct fields *fields, struct text line);
/* The next row that is not empty. Quotes can span lines. */
bool fields_next(struct fields *fields, struct lines *lines);

/* Empty past the last cell. */
static inline struct text fields_at(const struct fields *fields, size_t index)
{
    return index < fields->cells.count ? fields->cells.items[index] : (struct text){"", 0};
}

/* Makes one cell of `count` unquoted cells, separators included. */
void fields_join(struct fields *fields, size_t first, size_t count);
/* Joins the pieces of an unquoted event such as cpu/event=1,umask=2/ that starts at `first`. */
void fields_join_event(struct fields *fields, size_t first);

#endif
