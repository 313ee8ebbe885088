/* Replaces syscall() for a double, which defines handle_call. */
#ifndef DOUBLES_INTERPOSE_H
#define DOUBLES_INTERPOSE_H

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static long handle_call(long number, const long *words);

static long pass_call_on(long number, const long *words)
{
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

long syscall(long sysno, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    return handle_call(sysno, words);
}

#endif
