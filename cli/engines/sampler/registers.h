/* The host architecture's registers, numbered as DWARF numbers them. */
#ifndef ENGINES_SAMPLER_REGISTERS_H
#define ENGINES_SAMPLER_REGISTERS_H

#include "engines/sampler/record.h"

#if defined(__x86_64__)
enum {
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_RETURN = 16,
    REGISTER_COUNT = 17
};
#define REGISTERS_SAMPLED UINT64_C(0xff01ff) /* all but the flags and segments */
#define CODE_ADDRESS_MASK UINT64_MAX
#elif defined(__aarch64__)
enum {
    REGISTER_FRAME = 29,
    REGISTER_RETURN = 30,
    REGISTER_STACK = 31,
    REGISTER_COUNT = 32
};
#define REGISTERS_SAMPLED UINT64_C(0x1ffffffff)
#define CODE_ADDRESS_MASK UINT64_C(0xffffffffffff) /* without a pointer's signature */
#else
enum {
    REGISTER_FRAME,
    REGISTER_STACK,
    REGISTER_RETURN,
    REGISTER_COUNT
};
#define REGISTERS_SAMPLED UINT64_C(0) /* no unwinding: samples name one function */
#define CODE_ADDRESS_MASK UINT64_MAX
#endif

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint64_t program_counter;
};

/* False if the sample has no user registers, as in a kernel thread. */
bool registers_load(struct registers *registers, const struct record_sample *sample);

#endif
