/* From an image's addresses to source lines. */
#ifndef SYMBOLS_SOURCE_LINES_H
#define SYMBOLS_SOURCE_LINES_H

#include "symbols/image.h"
#include "symbols/symbols.h"

struct source_lines {
    /* The code of each compilation unit; elfutils' own look-up needs a table that clang omits. */
    struct symbols ranges;
    VECTOR(Dwarf_Die) units;
    struct map paths;
};

/* The image must be loaded. */
void source_lines_open(struct source_lines *lines, struct arena *arena, const struct image *image);

/* The file's path lives as long as `arena`. */
struct source_line source_lines_find(struct source_lines *lines, struct arena *arena,
                                     uint64_t address);

#endif
