/* Sorted sets of CPU, process or thread numbers, written as in "0-3,8". */
#ifndef BASE_ID_LIST_H
#define BASE_ID_LIST_H

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

typedef VECTOR(int) id_list;

enum {
    ID_LIST_LIMIT = 65536
};

/* Adds to `list`. Blank text adds nothing. */
int id_list_parse(id_list *list, struct arena *arena, struct text text, tally_error *error);
/* False when memory runs out. */
bool id_list_add(id_list *list, struct arena *arena, int id);
/* The position of `id`, or NO_INDEX. */
size_t id_list_find(const id_list *list, int id);
/* Whether `list` has every id of `ids`. */
bool id_list_has_all(const id_list *list, const id_list *ids);
void id_list_format(const id_list *list, struct buffer *buffer);

static inline bool id_list_has(const id_list *list, int id)
{
    return id_list_find(list, id) != NO_INDEX;
}

#endif
