/* Gives every sampled location its function and, on request, its source line. */
#ifndef PROFILE_FUNCTIONS_H
#define PROFILE_FUNCTIONS_H

#include "profile/stacks.h"

struct function {
    const char *name; /* demangled */
    const struct image *image;
};

struct functions {
    VECTOR(struct function) all;
    struct map by_name;
    string_list notes; /* on what could not be named, and why */
};

void functions_name(struct functions *functions, struct stacks *stacks, bool with_lines);

static inline bool function_is_code(const struct function *function)
{
    return function->image->kind != IMAGE_PROCESS && function->image->kind != IMAGE_GAP;
}

static inline const char *function_module(const struct function *function)
{
    return function_is_code(function) ? function->image->name : "";
}

#endif
