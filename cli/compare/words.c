#include "compare/words.h"

#include "base/buffer.h"
#include "compare/pipeline.h"

static void end_list(struct arena *arena, string_list *words)
{
    VECTOR_PUSH(arena, words, NULL);
    words->count--;
}

/* Returns where the word ends, or NULL if only a shell can tell. */
static const char *take_word(const char *next, bool is_first, struct buffer *word)
{
    if (strchr("~#!", *next))
        return NULL;
    char quote = 0;
    for (; *next && (quote || !strchr(" \t", *next)); next++) {
        const char *special = quote == '\'' ? "" : quote ? "$`\\" : "$`\\|&;<>()*?[\n";
        if (strchr(special, *next) || (is_first && !quote && *next == '='))
            return NULL;
        if (*next == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *next))
            quote = *next;
        else
            buffer_repeat(word, *next, 1);
    }
    return quote ? NULL : next;
}

bool words_split(struct arena *arena, const char *command, string_list *words)
{
    while (*(command += strspn(command, " \t"))) {
        struct buffer word = {.arena = arena};
        command = take_word(command, !words->count, &word);
        if (!command)
            return false;
        VECTOR_PUSH(arena, words, buffer_string(&word));
    }
    end_list(arena, words);
    return true;
}

string_list words_for_shell(struct arena *arena, const char *command)
{
    string_list words = {0};
    VECTOR_PUSH(arena, &words, "/bin/sh");
    VECTOR_PUSH(arena, &words, "-c");
    VECTOR_PUSH(arena, &words, pipeline_guard(arena, command));
    end_list(arena, &words);
    return words;
}
