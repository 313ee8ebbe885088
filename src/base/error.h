#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "tally/status.h"

#include <errno.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void error_format(tally_error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Puts context, such as a file and line, before the message. */
void error_prefix(tally_error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fills `error`, which may be NULL, and gives -1: `return FAIL(error, EINVAL, "...")`. */
#define FAIL(error, code, ...) (error_format((error), (code), __VA_ARGS__), error_result())

static inline int error_result(void)
{
    return -1;
}

#define FAIL_NO_MEMORY(error) FAIL((error), ENOMEM, "out of memory")

#endif
