#include "engines/sampler/registers.h"

#include <string.h>

/* Where a sample holds each DWARF register and, last, the program counter. */
static const uint8_t sample_positions[REGISTER_COUNT + 1] = {
#if defined(__x86_64__)
    0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8, 8,
#elif defined(__aarch64__)
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32,
#else
    0,
#endif
};

static uint64_t sampled(const struct record_sample *sample, size_t number)
{
    uint64_t value;
    memcpy(&value, sample->registers.data + sample_positions[number] * sizeof value, sizeof value);
    return value;
}

bool registers_load(struct registers *registers, const struct record_sample *sample)
{
    if (sample->registers.size == 0)
        return false;
    for (size_t number = 0; number < REGISTER_COUNT; number++)
        registers->values[number] = sampled(sample, number);
    registers->program_counter = sampled(sample, REGISTER_COUNT);
    return true;
}
