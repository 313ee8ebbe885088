#include "base/suggest.h"

#include <stdio.h>

/* People mix up the separators in names more than anything else. */
static char fold(char letter)
{
    return (char)(letter == '-' || letter == '.' || letter == ':' ? '_' : ascii_lower(letter));
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(struct text from, struct text to)
{
    size_t rows[3][SUGGESTION_LENGTH] = {0};
    for (size_t j = 0; j <= to.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= from.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= to.length; j++) {
            char letter = fold(from.start[i - 1]);
            row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
                             above[j - 1] + (letter != fold(to.start[j - 1])));
            if (i > 1 && j > 1 && letter == fold(to.start[j - 2]) &&
                fold(from.start[i - 2]) == fold(to.start[j - 1]))
                row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[from.length % 3][to.length];
}

/* SIZE_MAX for a name that is too far to be worth showing. */
static size_t distance_to(struct text wanted, struct text name)
{
    size_t allowed = smaller(1 + wanted.length / 4, 6);
    size_t gap = wanted.length + name.length - 2 * smaller(wanted.length, name.length);
    size_t distance = gap > allowed ? SIZE_MAX : edit_distance(wanted, name);
    if (distance <= allowed)
        return distance;
    bool completes = wanted.length >= 3 && text_starts_with(name, wanted);
    return completes ? allowed + gap : SIZE_MAX;
}

void suggestions_offer(struct suggestions *suggestions, struct text name)
{
    if (name.length >= SUGGESTION_LENGTH || suggestions->wanted.length >= SUGGESTION_LENGTH)
        return;
    size_t distance = distance_to(suggestions->wanted, name);
    if (distance == SIZE_MAX)
        return;
    size_t place = 0;
    for (; place < suggestions->count && suggestions->best[place].distance <= distance; place++)
        if (text_is(name, suggestions->best[place].name))
            return;
    if (place == SUGGESTION_LIMIT)
        return;
    suggestions->count = smaller(suggestions->count + 1, SUGGESTION_LIMIT);
    for (size_t i = suggestions->count - 1; i > place; i--)
        suggestions->best[i] = suggestions->best[i - 1];
    snprintf(suggestions->best[place].name, SUGGESTION_LENGTH, "%.*s", TEXT_ARGUMENT(name));
    suggestions->best[place].distance = distance;
}

void suggestions_append(const struct suggestions *suggestions, const char *otherwise,
                        tally_error *error)
{
    if (!error)
        return;
    if (!suggestions->count)
        error_format(error, error->code, "%s; %s", error->message, otherwise);
    for (size_t i = 0; i < suggestions->count; i++) {
        bool last = i + 1 == suggestions->count;
        const char *lead = i == 0 ? "; did you mean " : last ? " or " : ", ";
        error_format(error, error->code, "%s%s%s%s", error->message, lead,
                     suggestions->best[i].name, last ? "?" : "");
    }
}
