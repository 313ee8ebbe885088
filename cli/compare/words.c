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

/* The script among words such as `bash -ec SCRIPT`, or NULL. */
static const char **script_among(const string_list *words)
{
    const char *name = words->count ? basename(words->items[0]) : "";
    if (strcmp(name, "sh") != 0 && strcmp(name, "dash") != 0 && strcmp(name, "bash") != 0)
        return NULL;
    bool has_script = false;
    for (const char **word = words->items + 1; *word; word++) {
        if (**word != '-')
            return has_script ? word : NULL;
        has_script |= (*word)[1] != '-' && strchr(*word, 'c');
        word += (*word)[strlen(*word) - 1] == 'o' && word[1]; /* as in -o errexit */
    }
    return NULL;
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
    const char **script = script_among(words);
    if (script)
        *script = pipeline_guard(arena, *script);
    return true;
}

string_list words_for_shell(struct arena *arena, const char *command)
{
    string_list words = {0};
    VECTOR_PUSH(arena, &words, "/bin/sh");
    VECTOR_PUSH(arena, &words, "-c");
    string_list own = {0};
    if (words_split(arena, command, &own) && script_among(&own)) {
        VECTOR_PUSH(arena, &words, "\"$@\"");
        VECTOR_PUSH(arena, &words, "/bin/sh");
        VECTOR_EACH (word, &own)
            VECTOR_PUSH(arena, &words, *word);
    } else {
        VECTOR_PUSH(arena, &words, pipeline_guard(arena, command));
    }
    end_list(arena, &words);
    return words;
}
