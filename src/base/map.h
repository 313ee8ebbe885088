/* A hash table from bytes to an index, in an arena. A zeroed struct is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define NO_INDEX SIZE_MAX

struct map_entry {
    const char *key; /* the map's own copy, with a NUL after it */
    uint32_t length, hash;
    size_t index;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
    bool ignore_case;
};

uint64_t hash_bytes(const void *key, size_t length, bool ignore_case);

/* NO_INDEX if the key is absent. */
size_t map_find(const struct map *map, const void *key, size_t length);

/*
 * The key's entry, valid until the next call. A new one has the index NO_INDEX, for the caller
 * to set. NULL when memory runs out.
 */
struct map_entry *map_add(struct map *map, struct arena *arena, const void *key, size_t length);

#endif
