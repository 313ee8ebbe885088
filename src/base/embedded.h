/* Files built into the program by tally_embed() in cmake/Embed.cmake. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include "base/text.h"

/* An array of these is sorted by name and ends with a NULL name. */
struct embedded_file {
    const char *name;        /* relative to the embedded folder */
    const char *start, *end; /* `end` points at a NUL */
};

static inline struct text embedded_text(const struct embedded_file *file)
{
    return (struct text){file->start, (size_t)((uintptr_t)file->end - (uintptr_t)file->start)};
}

/* NULL if there is no such file. */
static inline const struct embedded_file *embedded_find(const struct embedded_file *files,
                                                        struct text name)
{
    for (; files->name; files++)
        if (text_equals(name, files->name))
            return files;
    return NULL;
}

#endif
