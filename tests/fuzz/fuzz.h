/* What the fuzzers share. Besides the sanitizers, REQUIRE makes a finding of a broken promise. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "plan/selection.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Takes the input's first line, and gives the machine that it names, or else a default one. */
struct machine *take_machine(struct text *input);
/* Selects events and metrics, and if they are valid, plans and evaluates them. */
void select_and_use(struct machine *machine, struct text events, struct text metrics);

#endif
