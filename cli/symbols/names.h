/* Turns addresses into a profile's locations: functions, inlined frames and source lines. */
#ifndef SYMBOLS_NAMES_H
#define SYMBOLS_NAMES_H

#include "symbols/image.h"

struct code_address {
    struct image *image;
    uint64_t offset; /* in the image's file; an address if it has none */
};

/*
 * The first `count` locations of the profile, which has none yet, become those of `addresses`. The
 * calls that were inlined follow them.
 */
void names_resolve(struct profile *profile, const struct images *images,
                   const struct code_address *addresses, size_t count);

#endif
