/*
 * Stands in for an x86 PMU that allows user-space reads, to go with a recorded host. An event's
 * page is a plain file, and RDPMC, which faults without a real one, is carried out by a signal
 * handler. Counter N has 48 bits, starts negative, and gains (N + 1) * 2^37 at every read of either
 * kind.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__

#include "interpose.h"

#define START (-(INT64_C(1) << 44))
#define MASK ((UINT64_C(1) << 48) - 1)

enum {
    MOST_DESCRIPTORS = 1024
};

static uint32_t members[MOST_DESCRIPTORS]; /* 0 for a descriptor that is no event */
static uint64_t reads;

static uint64_t count_of(uint64_t counter)
{
    return (counter + 1) * reads << 37;
}

static void emulate(int number, siginfo_t *information, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)number, (void)information;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x33", 2) != 0)
        abort();
    reads++;
    uint64_t raw =
        getenv("RDPMC_ZERO") ? 0 : (START + count_of((uint32_t)registers[REG_RCX])) & MASK;
    registers[REG_RAX] = (greg_t)(raw & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(raw >> 32);
    registers[REG_RIP] += 2;
}

static long open_event(int leader)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = emulate, .sa_flags = SA_SIGINFO}, NULL);
    int descriptor = memfd_create("event", MFD_CLOEXEC);
    if (descriptor < 0 || descriptor >= MOST_DESCRIPTORS)
        abort();
    members[descriptor] = 1;
    struct perf_event_mmap_page page = {.index = leader < 0 ? 1 : ++members[leader],
                                        .offset = -START,
                                        .cap_user_rdpmc = !getenv("RDPMC_OFF"),
                                        .pmc_width = 48};
    return write(descriptor, &page, sizeof page) < 0 ? -1 : descriptor;
}

static uint32_t members_of(int descriptor)
{
    return descriptor >= 0 && descriptor < MOST_DESCRIPTORS ? members[descriptor] : 0;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    if (!members_of(fd))
        return NEXT(read)(fd, buf, nbytes);
    uint64_t *words = buf;
    words[0] = members[fd];
    words[1] = words[2] = ++reads;
    for (uint32_t i = 0; i < members[fd]; i++)
        words[3 + i] = count_of(i);
    return (ssize_t)((3 + members[fd]) * sizeof *words);
}

/* Descriptors stay where they were opened. */
int fcntl(int fd, int cmd, ...)
{
    va_list arguments;
    va_start(arguments, cmd);
    int result = members_of(fd) ? -1 : NEXT(fcntl)(fd, cmd, va_arg(arguments, long));
    va_end(arguments);
    return result;
}

int close(int fd)
{
    if (members_of(fd))
        members[fd] = 0;
    return NEXT(close)(fd);
}

int ioctl(int fd, unsigned long request, ...)
{
    (void)request;
    return members_of(fd) ? 0 : -1;
}

static long handle_call(long number, const long *words)
{
    if (number == SYS_perf_event_open)
        return open_event((int)words[3]);
    if (number == SYS_read)
        return read((int)words[0], (void *)words[1], (size_t)words[2]);
    return pass_call_on(number, words);
}

#endif
