/*
 * cost RUNS COMMAND... [';' COMMAND...]...: runs the commands in turn, and prints for each the
 * median CPU time in milliseconds and the peak memory in MiB.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_COMMANDS = 8,
    MOST_RUNS = 1000
};

struct command {
    char **words;
    long microseconds[MOST_RUNS], peak_kibibytes;
};

static void run(struct command *command, long number)
{
    int pid = fork();
    if (pid == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        if (command->words[0])
            execvp(command->words[0], command->words);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    if (wait4(pid, &status, 0, &usage) < 0 || status) {
        fprintf(stderr, "cost: %s failed\n", command->words[0]);
        exit(1);
    }
    command->microseconds[number] = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                                    usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    if (usage.ru_maxrss > command->peak_kibibytes)
        command->peak_kibibytes = usage.ru_maxrss;
}

static int compare(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

int main(int argc, char **argv)
{
    static struct command commands[MOST_COMMANDS];
    long runs = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (runs < 1 || runs > MOST_RUNS)
        return fputs("usage: cost RUNS COMMAND... [';' COMMAND...]...\n", stderr), 2;
    size_t count = 0;
    for (int i = 1; i + 1 < argc && count < MOST_COMMANDS; i++)
        if (i == 1 || strcmp(argv[i], ";") == 0) {
            argv[i] = NULL;
            commands[count++].words = argv + i + 1;
        }
    for (long number = 0; number < runs; number++)
        for (size_t i = 0; i < count; i++)
            run(&commands[i], number);
    for (size_t i = 0; i < count; i++) {
        qsort(commands[i].microseconds, runs, sizeof(long), compare);
        long median = commands[i].microseconds[runs / 2];
        printf("%.3f %.2f%c", (double)median / 1e3, (double)commands[i].peak_kibibytes / 1024,
               i + 1 < count ? ' ' : '\n');
    }
    return 0;
}
