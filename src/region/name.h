/* Region names of any length, in a fixed space. The simulator shares this, so it needs no libc. */
#ifndef REGION_NAME_H
#define REGION_NAME_H

#include "region/format.h"

enum {
    REGION_LONGEST_NAME = REGION_NAME_SIZE - 2
};

/* For a name that is too long: its first characters, then '~' and the FNV-1a hash of all of it. */
static inline const char *region_name_shorten(const char *name, char shortened[REGION_NAME_SIZE])
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *next = name; *next; next++)
        hash = (hash ^ (unsigned char)*next) * 0x100000001b3;
    size_t length = REGION_LONGEST_NAME - 1 - 2 * sizeof hash;
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        shortened[i] = name[i];
    shortened[length++] = '~';
    for (int shift = 60; shift >= 0; shift -= 4)
        shortened[length++] = "0123456789abcdef"[hash >> shift & 15];
    shortened[length] = '\0';
    return shortened;
}

#endif
