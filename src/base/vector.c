#include "base/vector.h"

#include <stdint.h>
#include <string.h>

bool vector_reserve(struct arena *arena, void *items_address, size_t *capacity, size_t needed,
                    size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = *capacity ? *capacity * 2 : 4;
    if (grown < needed)
        grown = needed;
    size_t size = 0;
    if (__builtin_mul_overflow(grown, item_size, &size))
        size = SIZE_MAX;

    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    items = arena_grow(arena, items, *capacity * item_size, size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

bool string_list_has(const string_list *list, const char *string)
{
    VECTOR_EACH (item, list)
        if (strcmp(*item, string) == 0)
            return true;
    return false;
}

bool index_list_has(const index_list *list, size_t index)
{
    VECTOR_EACH (item, list)
        if (*item == index)
            return true;
    return false;
}
