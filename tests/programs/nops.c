/*
 * nops MILLIONS: runs about that many million instructions. They do nothing, so an emulator gets
 * through them many times faster than through a tight loop.
 */
#include <stdlib.h>

int main(int argc, char **argv)
{
    long millions = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    for (long round = 0; round < millions * 2500; round++)
        __asm__ volatile(".rept 398\n nop\n .endr");
    return millions <= 0;
}
