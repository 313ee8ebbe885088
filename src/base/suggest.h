/* Finds the names nearest to a mistyped one. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/error.h"
#include "base/text.h"

enum {
    SUGGESTION_LIMIT = 3,
    SUGGESTION_LENGTH = 96
};

/* Start with `struct suggestions nearest = {.wanted = name};`. */
struct suggestions {
    struct text wanted;
    struct {
        char name[SUGGESTION_LENGTH];
        size_t distance;
    } best[SUGGESTION_LIMIT];
    size_t count;
};

void suggestions_offer(struct suggestions *suggestions, struct text name);

/* Ends the message with "; did you mean a, b or c?", or with "; " and `otherwise`. */
void suggestions_append(const struct suggestions *suggestions, const char *otherwise,
                        tally_error *error);

#endif
