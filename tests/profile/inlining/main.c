/* Two static functions of one name, each with two levels of inlined code. It takes a count. */
#include <stdlib.h>

void run_a(long count);
void run_b(long count);

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (int i = 0; i < 10; i++) {
        run_a(3 * count);
        run_b(count);
    }
    return 0;
}
