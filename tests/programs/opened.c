/*
 * opened COMMAND...: prints what the command opens with perf_event_open on other tasks, one line
 * for each counter. The command's own output goes to standard error.
 */
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void describe(pid_t child, unsigned long address)
{
    union {
        struct perf_event_attr attr;
        long words[PERF_ATTR_SIZE_VER1 / sizeof(long)];
    } copy = {0};
    for (size_t i = 0; i < sizeof copy.words / sizeof(long); i++)
        copy.words[i] = ptrace(PTRACE_PEEKDATA, child, address + i * sizeof(long), 0);
    const struct perf_event_attr *attr = &copy.attr;
    printf(
        "type=%u config=%#llx,%#llx,%#llx watch=%u without=%s%s%s%s%s%s pinned=%d exclusive=%d\n",
        attr->type, attr->config, attr->config1, attr->config2, attr->bp_type,
        attr->exclude_user ? "u" : "", attr->exclude_kernel ? "k" : "", attr->exclude_hv ? "h" : "",
        attr->exclude_idle ? "I" : "", attr->exclude_host ? "H" : "",
        attr->exclude_guest ? "G" : "", attr->pinned, attr->exclusive);
}

int main(int count, char **words)
{
    if (count < 2)
        return fputs("usage: opened COMMAND...\n", stderr), 2;
    pid_t child = fork();
    if (!child) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execvp(words[1], words + 1);
        _exit(127);
    }
    int status;
    waitpid(child, &status, 0);
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC);
    unsigned long attr = 0;
    for (long pending = 0; WIFSTOPPED(status);) {
        ptrace(PTRACE_SYSCALL, child, 0, pending);
        waitpid(child, &status, 0);
        pending = (WSTOPSIG(status) & 0x7f) == SIGTRAP ? 0 : WSTOPSIG(status);
        struct __ptrace_syscall_info call = {0};
        ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call);
        if (call.op == PTRACE_SYSCALL_INFO_ENTRY)
            attr = call.entry.nr == SYS_perf_event_open && (int)call.entry.args[1] > 0
                       ? call.entry.args[0]
                       : 0;
        else if (call.op == PTRACE_SYSCALL_INFO_EXIT && attr && !call.exit.is_error)
            describe(child, attr);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
