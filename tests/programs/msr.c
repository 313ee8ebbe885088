// Reads and changes model-specific registers in the x86 guest, whose counters never advance.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>

#ifdef __x86_64__
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool in_guest(void)
{
    char line[4096];
    FILE *file = fopen("/proc/cmdline", "re");
    if (!file)
        return false;
    bool marked = fgets(line, sizeof line, file) && strstr(line, " tally.guest=1");
    (void)fclose(file);
    return marked;
}

static uint64_t parse_number(const char *text)
{
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 0);
    if (errno || end == text || *end)
        errx(2, "not a number: %s", text);
    return number;
}

static int open_registers(uint64_t cpu, bool writing)
{
    if (writing && !in_guest())
        errx(1, "registers are written only in Tally's x86 guest");
    char path[64];
    (void)snprintf(path, sizeof path, "/dev/cpu/%" PRIu64 "/msr", cpu);
    int registers = open(path, (writing ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (registers < 0)
        err(1, "%s", path);
    return registers;
}

static uint64_t read_register(int registers, uint64_t address)
{
    uint64_t value = 0;
    if (pread(registers, &value, sizeof value, (off_t)address) < 0)
        err(1, "reading %#" PRIx64, address);
    return value;
}

int main(int argc, char **argv)
{
    uint64_t cpu = 0;
    if (argc > 2 && strcmp(argv[1], "-c") == 0) {
        cpu = parse_number(argv[2]);
        argc -= 2;
        argv += 2;
    }
    bool reading = argc >= 3 && strcmp(argv[1], "read") == 0;
    bool adding = argc == 4 && strcmp(argv[1], "add") == 0;
    if (!reading && !adding && !(argc == 4 && strcmp(argv[1], "write") == 0))
        errx(2, "usage: msr [-c CPU] read ADDRESS... | write ADDRESS VALUE | add ADDRESS VALUE");

    uint64_t address = parse_number(argv[2]);
    int registers = open_registers(cpu, !reading);
    if (reading) {
        for (int i = 2; i < argc; i++)
            printf("0x%" PRIx64 "\n", read_register(registers, parse_number(argv[i])));
        return 0;
    }
    uint64_t value = parse_number(argv[3]);
    if (adding)
        value += read_register(registers, address);
    if (pwrite(registers, &value, sizeof value, (off_t)address) < 0)
        err(1, "writing %#" PRIx64, address);
    return 0;
}
#else
int main(void)
{
    errx(1, "only x86 has model-specific registers");
}
#endif
