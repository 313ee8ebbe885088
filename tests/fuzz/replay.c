/* Stands in for libFuzzer: runs the fuzzer once on each file. */
#include "base/file.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        struct arena arena = {0};
        struct text contents;
        puts(argv[i]);
        fflush(stdout);
        REQUIRE(file_read(&arena, argv[i], 1 << 20, &contents) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)contents.start, contents.length);
        arena_free(&arena);
    }
    return 0;
}
