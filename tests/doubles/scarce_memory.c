/*
 * Fails allocation number SCARCE_AT, counting from 1 once the program has begun, and then creates
 * the file SCARCE_MARK. Children are left alone.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static long left;
static int owner;
static const char *mark;

__attribute__((constructor)) static void begin(void)
{
    const char *at = getenv("SCARCE_AT");
    mark = getenv("SCARCE_MARK");
    left = at && mark ? strtol(at, NULL, 10) : 0;
    owner = getpid();
    unsetenv("LD_PRELOAD");
}

static bool runs_out(void)
{
    if (!left || getpid() != owner || --left)
        return false;
    close(creat(mark, 0666));
    errno = ENOMEM;
    return true;
}

#define FORWARD(name, ...)                                                                         \
    static __typeof__(name) *next;                                                                 \
    if (!next)                                                                                     \
        next = dlsym(RTLD_NEXT, #name);                                                            \
    return runs_out() ? NULL : next(__VA_ARGS__)

void *malloc(size_t size)
{
    FORWARD(malloc, size);
}

void *calloc(size_t nmemb, size_t size)
{
    FORWARD(calloc, nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    FORWARD(realloc, ptr, size);
}
