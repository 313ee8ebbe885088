/* From a command in one string to the words that run it. */
#ifndef COMPARE_WORDS_H
#define COMPARE_WORDS_H

#include "base/vector.h"

/*
 * Splits at blanks and removes quotes. False if the command needs a shell for anything more. Both
 * functions guard the pipelines of a command that is itself `sh -c SCRIPT`.
 */
bool words_split(struct arena *arena, const char *command, string_list *words);
string_list words_for_shell(struct arena *arena, const char *command);

#endif
