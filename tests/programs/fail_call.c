/*
 * fail_call N ERRNO MARKER COMMAND...: makes one system call of the command fail.
 *
 * Calls are numbered from 1, starting at the first that names the file MARKER and ending at the
 * first rename. It prints the number of the system call that it failed, or "none", then "orphan" if
 * the command left a process behind, and exits as the command did. 77 means that it cannot trace.
 */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_TRACE = 77
};

#ifdef __x86_64__

static int status;

/* Runs to the next entry to a call, or exit from it. False once the command has ended. */
static bool step(int pid, struct user_regs_struct *registers)
{
    long signal = 0;
    do {
        ptrace(PTRACE_SYSCALL, pid, NULL, signal);
        if (waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
            return false;
        /* A bare SIGTRAP marks an exec. */
        signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
    } while (signal != (SIGTRAP | 0x80));
    return !ptrace(PTRACE_GETREGS, pid, NULL, registers);
}

static bool points_at(int pid, unsigned long long address, const char *text)
{
    char found[256];
    size_t size = strnlen(text, sizeof found - 1) + 1;
    return process_vm_readv(pid, &(struct iovec){found, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size &&
           memcmp(found, text, size) == 0;
}

/* Those left out never fail with sound arguments, or are tested through malloc. */
static bool can_fail(unsigned long long call)
{
    static const unsigned long long safe[] = {
        SYS_brk,          SYS_mmap,           SYS_munmap,        SYS_madvise,  SYS_getpid,
        SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_clock_gettime, SYS_mprotect, SYS_recvfrom};
    for (size_t i = 0; i < sizeof safe / sizeof *safe; i++)
        if (call == safe[i])
            return false;
    return true;
}

static void inject(int pid, struct user_regs_struct *registers, long code)
{
    printf("%llu\n", registers->orig_rax);
    /* A close that fails has still closed. */
    if (registers->orig_rax != SYS_close)
        registers->orig_rax = -1ULL;
    ptrace(PTRACE_SETREGS, pid, NULL, registers);
    step(pid, registers);
    registers->rax = -code;
    ptrace(PTRACE_SETREGS, pid, NULL, registers);
}

static void trace(int pid, long left, long code, const char *marker)
{
    struct user_regs_struct registers;
    bool begun = false;
    while (step(pid, &registers)) {
        begun =
            begun || points_at(pid, registers.rdi, marker) || points_at(pid, registers.rsi, marker);
        if (begun && can_fail(registers.orig_rax) && !--left) {
            inject(pid, &registers, code);
            return;
        }
        if (registers.orig_rax == SYS_rename || !step(pid, &registers))
            break;
    }
    puts("none");
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return fputs("usage: fail_call N ERRNO MARKER COMMAND...\n", stderr), 2;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int pid = fork();
    if (pid == 0) {
        if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
            execvp(argv[4], argv + 4);
        _exit(CANNOT_TRACE);
    }
    if (waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
        return CANNOT_TRACE;
    ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
    trace(pid, strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10), argv[3]);
    /* LeakSanitizer works only in a process that nobody traces. */
    if (!ptrace(PTRACE_DETACH, pid, NULL, NULL))
        waitpid(pid, &status, 0);
    if (waitpid(-1, NULL, WNOHANG) >= 0)
        puts("orphan");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#else

int main(void)
{
    return CANNOT_TRACE;
}

#endif
