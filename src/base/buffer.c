#include "base/buffer.h"

#include <stdio.h>

char *buffer_extend(struct buffer *buffer, size_t length)
{
    /* One byte is always spare, for the NUL. */
    size_t needed = buffer->length + length + 1;
    if (needed > buffer->capacity &&
        !vector_reserve(buffer->arena, &buffer->bytes, &buffer->capacity, needed + 63, 1)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->length += length;
    return buffer->bytes + buffer->length - length;
}

void buffer_add_text(struct buffer *buffer, struct text text)
{
    char *end = buffer_extend(buffer, text.length);
    if (end && text.length)
        memcpy(end, text.start, text.length);
}

void buffer_add(struct buffer *buffer, const char *string)
{
    buffer_add_text(buffer, text_of(string));
}

void buffer_join(struct buffer *buffer, const string_list *strings, const char *separator)
{
    for (size_t i = 0; i < strings->count; i++) {
        buffer_add(buffer, i ? separator : "");
        buffer_add(buffer, strings->items[i]);
    }
}

void buffer_repeat(struct buffer *buffer, char letter, size_t count)
{
    char *end = buffer_extend(buffer, count);
    if (end)
        memset(end, letter, count);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
{
    char *end = buffer_extend(buffer, 0);
    if (!end)
        return;
    size_t room = buffer->capacity - buffer->length;
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(end, room, format, again);
    va_end(again);
    buffer->failed |= length < 0;
    end = length < 0 ? NULL : buffer_extend(buffer, (size_t)length);
    if (end && (size_t)length >= room)
        vsnprintf(end, (size_t)length + 1, format, arguments);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_string(struct buffer *buffer)
{
    char *end = buffer_extend(buffer, 0);
    if (!end || buffer->failed)
        return NULL;
    *end = '\0';
    return buffer->bytes;
}
