/* Sets of the bits of a word: the fields of a register, or counters. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include "base/buffer.h"

/* "0-7,32-35" as a mask, and back. */
bool bits_parse(struct text ranges, uint64_t *bits);
void bits_format(uint64_t bits, struct buffer *buffer);
/* Whether a list such as "0x1-0x1d,0x20" holds the number. */
bool ranges_hold(struct text ranges, uint64_t number);
/* The number in `bits` of `word`. */
uint64_t bits_get(uint64_t word, uint64_t bits);
/* The reverse: `value` in `bits`, of which there is at least one. */
uint64_t bits_spread(uint64_t value, uint64_t bits);

/* The lowest `count` bits. */
static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

#endif
