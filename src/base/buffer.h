/* A string that grows in an arena: `struct buffer line = {.arena = arena};`. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/arena.h"
#include "base/text.h"
#include "base/vector.h"

struct buffer {
    struct arena *arena;
    char *bytes;
    size_t length, capacity;
    bool failed; /* memory ran out; buffer_string reports it */
};

/* Lengthens the buffer and returns the new bytes, for the caller to fill. NULL on failure. */
char *buffer_extend(struct buffer *buffer, size_t length);
void buffer_add_text(struct buffer *buffer, struct text text);
void buffer_add(struct buffer *buffer, const char *string);
void buffer_join(struct buffer *buffer, const string_list *strings, const char *separator);
void buffer_repeat(struct buffer *buffer, char letter, size_t count);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

/* The contents with a NUL after them, valid until the next addition. NULL if memory ran out. */
const char *buffer_string(struct buffer *buffer);

#endif
