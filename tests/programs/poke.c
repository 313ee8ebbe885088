/* poke CPU ADDRESS VALUE...: writes to the register model of tests/doubles/msr.c, and only to it.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *root = getenv("TALLY_MSR_ROOT");
    if (!root || argc < 4 || argc % 2)
        errx(2, "usage: TALLY_MSR_ROOT=FOLDER poke CPU ADDRESS VALUE...");
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "%s/dev/cpu/%s/msr", root, argv[1]);
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        errx(1, "%s is not a model", path);
    int model = open(path, O_RDWR | O_CLOEXEC);
    for (int i = 2; i < argc; i += 2) {
        uint64_t value = strtoull(argv[i + 1], NULL, 0);
        if (pwrite(model, &value, sizeof value, (off_t)strtoull(argv[i], NULL, 0)) < 0)
            err(1, "writing %s", argv[i]);
    }
    return 0;
}
