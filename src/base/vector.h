/* Growable arrays in an arena. A zeroed struct is empty. Growing moves the items. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/arena.h"

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): types and declared names take none */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Declares `item` as a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `extra` more items. False when memory runs out. */
#define VECTOR_RESERVE(arena, vector, extra)                                                       \
    vector_reserve((arena), &(vector)->items, &(vector)->capacity, (vector)->count + (extra),      \
                   sizeof(__typeof__(*(vector)->items)))

/* Appends a value, which may be a compound literal. False when memory runs out. */
#define VECTOR_PUSH(arena, vector, ...)                                                            \
    vector_pushed(VECTOR_RESERVE(arena, vector, 1) &&                                              \
                  ((vector)->items[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

#define VECTOR_LAST(vector) (&(vector)->items[(vector)->count - 1])

typedef VECTOR(const char *) string_list;
typedef VECTOR(size_t) index_list;

bool vector_reserve(struct arena *arena, void *items_address, size_t *capacity, size_t needed,
                    size_t item_size);

/* Lets callers ignore the result of a push without a warning. */
static inline bool vector_pushed(bool pushed)
{
    return pushed;
}

bool index_list_has(const index_list *list, size_t index);
bool string_list_has(const string_list *list, const char *string);

#endif
