/* From an image's addresses to source lines. */
#ifndef PROFILE_SOURCE_LINES_H
#define PROFILE_SOURCE_LINES_H

#include "profile/image.h"
#include "profile/symbols.h"

struct source_lines {
    /* The code of each compilation unit; elfutils' own look-up needs a table that clang omits. */
    struct symbols ranges;
    VECTOR(Dwarf_Die) units;
    struct map paths;
};

/* The image must be loaded. */
void source_lines_open(struct source_lines *lines, struct arena *arena, const struct image *image);

/* The file's path, which lives as long as `arena`; NULL if the address has no line. */
const char *source_lines_find(struct source_lines *lines, struct arena *arena, uint64_t address,
                              int *line);

#endif
