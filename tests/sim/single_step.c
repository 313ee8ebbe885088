/*
 * single_step FILE COMMAND...: has the CPU trap after each instruction of the command's first
 * child, from the fork on. FILE gets a line for each, in the form of sim_addresses.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_STEPS = 1 << 18,
    CANNOT_TRACE = 77
};

static unsigned long steps[MOST_STEPS];
static size_t step_count;

static unsigned long address_of(pid_t child)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, child, NULL, &registers))
        exit(2);
    return registers.rip;
}

static void step_to_exit(pid_t child)
{
    int status = 0;
    waitpid(child, &status, __WALL);
    for (long signal = 0; step_count < MOST_STEPS;) {
        unsigned long address = address_of(child);
        siginfo_t info;
        ptrace(PTRACE_SINGLESTEP, child, NULL, signal);
        waitpid(child, &status, __WALL);
        if (status >> 16 == PTRACE_EVENT_EXIT) {
            steps[step_count++] = address;
            return;
        }
        ptrace(PTRACE_GETSIGINFO, child, NULL, &info);
        bool is_trap = WSTOPSIG(status) == SIGTRAP;
        /* A step into a handler runs nothing, and a `rep` instruction traps after each turn. */
        if (is_trap && !signal && address_of(child) != address)
            steps[step_count++] = address;
        signal = is_trap && info.si_code != SI_KERNEL ? 0 : WSTOPSIG(status);
    }
    exit(2);
}

static void print_steps(FILE *file, pid_t child)
{
    char line[4096];
    snprintf(line, sizeof line, "/proc/%d/maps", child);
    FILE *maps = fopen(line, "r");
    while (maps && fgets(line, sizeof line, maps)) {
        unsigned long start, end, offset, inode;
        /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
        if (sscanf(line, "%lx-%lx %*s %lx %*s %lu", &start, &end, &offset, &inode) != 4)
            exit(2);
        for (size_t i = 0; i < step_count; i++)
            if (steps[i] >= start && steps[i] < end)
                fprintf(file, "%d %lu %lx 1\n", child, inode,
                        steps[i] + (inode ? offset - start : 0));
    }
}

int main(int argc, char **argv)
{
    FILE *file = argc > 2 ? fopen(argv[1], "we") : NULL;
    if (!file)
        return 2;
    pid_t parent = fork();
    if (parent == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(argv[2], argv + 2);
        _exit(CANNOT_TRACE);
    }
    int status = 0;
    unsigned long child = 0;
    waitpid(parent, &status, 0);
    if (!WIFSTOPPED(status))
        return CANNOT_TRACE;
    ptrace(PTRACE_SETOPTIONS, parent, NULL, PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXIT);
    ptrace(PTRACE_CONT, parent, NULL, NULL);
    waitpid(parent, &status, 0);
    ptrace(PTRACE_GETEVENTMSG, parent, NULL, &child);
    ptrace(PTRACE_DETACH, parent, NULL, NULL);
    step_to_exit((pid_t)child);
    print_steps(file, (pid_t)child);
    ptrace(PTRACE_DETACH, (pid_t)child, NULL, NULL);
    waitpid(parent, &status, 0);
    return fclose(file) ? 2 : WEXITSTATUS(status);
}
