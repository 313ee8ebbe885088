/* own_cpu COMMAND...: prints the CPU seconds of a command, without those of its children. */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    siginfo_t end;
    clockid_t clock;
    struct timespec used;
    /* A child that has not been reaped keeps its clock. */
    if (child < 0 || waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT) || end.si_status != 0 ||
        clock_getcpuclockid(child, &clock) || clock_gettime(clock, &used))
        return 1;
    printf("\n%.6f\n", (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    return 0;
}
