/* A CPU's name, a new line, and what -M takes. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct text input = {(const char *)bytes, size};
    struct machine *machine = take_machine(&input);
    select_and_use(machine, text_of(""), text_trim(input));
    return 0;
}
