#include "base/map.h"

#include "base/text.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *key, size_t length, bool ignore_case)
{
    const char *bytes = key;
    const uint64_t case_bits = ignore_case ? 0x2020202020202020U : 0;
    uint64_t hash = length;
    uint64_t word = 0;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++)
            word = word << 8 | (unsigned char)bytes[i];
    } else {
        for (size_t i = 0; i + sizeof word < length; i += sizeof word) {
            memcpy(&word, bytes + i, sizeof word);
            hash = mix(hash, word | case_bits);
        }
        memcpy(&word, bytes + length - sizeof word, sizeof word);
    }
    return mix(mix(hash, word | case_bits), 0);
}

static uint32_t hash_key(const struct map *map, const void *key, size_t length)
{
    return (uint32_t)hash_bytes(key, length, map->ignore_case);
}

/* The key's entry, or the free one where it belongs. */
static struct map_entry *probe(const struct map *map, struct text key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key)
            return entry;
        if (entry->hash != hash || entry->length != key.length)
            continue;
        if (memcmp(entry->key, key.start, key.length) == 0 ||
            (map->ignore_case && text_same_name((struct text){entry->key, key.length}, key)))
            return entry;
    }
}

size_t map_find(const struct map *map, const void *key, size_t length)
{
    if (!map->count)
        return NO_INDEX;
    struct map_entry *entry = probe(map, (struct text){key, length}, hash_key(map, key, length));
    return entry->key ? entry->index : NO_INDEX;
}

static bool grow(struct map *map, struct arena *arena)
{
    struct map grown = *map;
    grown.capacity = map->capacity ? map->capacity * 2 : 16;
    grown.entries = ARENA_NEW(arena, struct map_entry, grown.capacity);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct map_entry *entry = &map->entries[i];
        if (entry->key)
            *probe(&grown, (struct text){entry->key, entry->length}, entry->hash) = *entry;
    }
    *map = grown;
    return true;
}

struct map_entry *map_add(struct map *map, struct arena *arena, const void *key, size_t length)
{
    if (map->count * 4 >= map->capacity * 3 && !grow(map, arena))
        return NULL;
    uint32_t hash = hash_key(map, key, length);
    struct map_entry *entry = probe(map, (struct text){key, length}, hash);
    if (entry->key)
        return entry;
    *entry = (struct map_entry){arena_copy(arena, key, length), (uint32_t)length, hash, NO_INDEX};
    if (!entry->key)
        return NULL;
    map->count++;
    return entry;
}
