static inline __attribute__((always_inline)) void inner(long count)
{
    for (long i = 0; i < count; i++)
        __asm__ volatile("");
}

static inline __attribute__((always_inline)) void middle(long count)
{
    inner(count);
    __asm__ volatile("nop");
}
