/*
 * random_code SEED COUNT: makes and runs that many functions of random instructions, of the kinds
 * that the translator rewrites. For each it prints a hash of the registers, the flags and the data,
 * at its end and at each of its faults. The code lies low or high, and is writable or not.
 */
#include <asm/prctl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define EMIT(...) emit((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define ONE_OF(...) ((const uint8_t[]){__VA_ARGS__}[below(sizeof((const uint8_t[]){__VA_ARGS__}))])

enum {
    RAX,
    RCX,
    RSP = 4,
    RSI = 6,
    RDI,
    REGISTERS = 16,
    GS = 0x65,
    STATUS_FLAGS = 0x8d5,
    /* An arena has code, then data, the targets of indirect branches, a stack and a hole. */
    CODE_SIZE = 1 << 16,
    DATA_SIZE = 1 << 10,
    TARGETS = CODE_SIZE + 2 * DATA_SIZE,
    STACK_TOP = 2 * CODE_SIZE,
    ARENA_SIZE = STACK_TOP + 4096,
    FAULT_SIZE = 7,
    STEPS = 120,
};

#ifdef LARGE
char large[0x70000000];
#define LOW_ARENA 0x7c000000
#else
#define LOW_ARENA 0x50000000
#endif

static uint64_t state, hash;
static uint8_t *arena, *next;
static uint64_t *next_target;
static bool has_avx2, has_avx512;
static ucontext_t caller;

static uint64_t random_word(void)
{
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 29;
}

static unsigned below(size_t limit)
{
    return (unsigned)((random_word() >> 20) % limit);
}

static void mix(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
}

static void emit(const void *bytes, size_t size)
{
    memcpy(next, bytes, size);
    next += size;
}

static void emit_32(uint32_t value)
{
    emit(&value, sizeof value);
}

static void aim(uint8_t *end_of_field, const uint8_t *target)
{
    int32_t distance = (int32_t)(target - end_of_field);
    memcpy(end_of_field - sizeof distance, &distance, sizeof distance);
}

static void emit_relative(unsigned reg, const void *target, int bytes_after)
{
    EMIT((reg & 7) << 3 | 5, 0, 0, 0, 0);
    aim(next, (const uint8_t *)target - bytes_after);
}

static unsigned any_register(void)
{
    unsigned reg = below(REGISTERS - 1);
    return reg + (reg >= RSP);
}

static void emit_constant(unsigned reg, uint64_t value)
{
    EMIT(0x48 | reg >> 3, 0xb8 | (reg & 7));
    emit(&value, sizeof value);
}

static uint8_t *any_data(void)
{
    return arena + CODE_SIZE + below(DATA_SIZE / 16) * 16;
}

static uint8_t arithmetic(void)
{
    return ONE_OF(0x01, 0x03, 0x09, 0x11, 0x13, 0x19, 0x21, 0x29, 0x2b, 0x31, 0x39, 0x85, 0x87,
                  0x89, 0x8b);
}

static void emit_between_registers(void)
{
    unsigned reg = any_register(), other = any_register();
    EMIT(0x40 | below(2) << 3 | reg >> 3 << 2 | other >> 3);
    if (below(4))
        EMIT(arithmetic(), 0xc0 | (reg & 7) << 3 | (other & 7));
    else if (below(2))
        EMIT(0x0f, 0x40 | below(16), 0xc0 | (reg & 7) << 3 | (other & 7)); /* cmov */
    else
        EMIT(ONE_OF(0xff, 0xd3), 0xc0 | below(2) << 3 | (other & 7)); /* inc, dec, rol or ror */
}

/* The bits X and B mean nothing here, and are set at random. */
static void emit_relative_operand(void)
{
    unsigned reg = any_register();
    unsigned inverted = (reg >> 3 ? 0 : 0x80) | below(4) << 5;
    unsigned choice = below(7);
    if (choice == 0) {
        EMIT(0x48 | below(4), 0x81);
        emit_relative(below(8), any_data(), sizeof(uint32_t));
        emit_32((uint32_t)random_word());
        return;
    }
    if (choice == 1)
        EMIT(0xf0, 0x48 | below(4), 0x0f, 0xc7), reg = 1; /* lock cmpxchg16b */
    else if (choice == 2 && has_avx2)
        EMIT(0xc4, inverted | 2, 0x83 | (~any_register() & 15) << 3, 0xf6); /* mulx */
    else if (choice == 3 && has_avx2)
        EMIT(0xc4, inverted | 1, below(16) << 3 | 5, ONE_OF(0xfe, 0xef)); /* vpaddd or vpxor */
    else if (choice == 4 && has_avx512)
        EMIT(0x62, inverted | 0x11, below(16) << 3 | 5, 0x48, 0xfe);
    else
        EMIT(0x40 | below(2) << 3 | reg >> 3 << 2 | below(4), below(4) ? arithmetic() : 0x8d);
    emit_relative(reg, any_data(), 0);
}

static void emit_vector_work(void)
{
    unsigned reg = any_register();
    if (!has_avx2)
        return;
    if (below(2)) {
        EMIT(0xc5, 0x7e | below(2) << 7, 0x7f); /* vmovdqu to memory */
        emit_relative(below(8), any_data(), 0);
        return;
    }
    /* vpsrld ymm9, ymm2, 26; vpcmpeqd ymm3, ymm3, ymm3; vpgatherdd ymm4, [reg + ymm9 * 4], ymm3 */
    emit_constant(reg, (uint64_t)any_data());
    EMIT(0xc5, 0xb5, 0x72, 0xd2, 26, 0xc5, 0xe5, 0x76, 0xdb);
    EMIT(0xc4, 0x82 | (reg >> 3 ? 0 : 0x20), 0x65, 0x90, 0x64, 0x88 | (reg & 7), 0);
}

/* An operand of any form for this address, after the opcode. GS is the data's start. */
static void emit_with_operand(uint8_t opcode, unsigned reg, const void *address)
{
    bool in_gs = below(2);
    uint64_t rest = (uint64_t)address - (in_gs ? (uint64_t)arena + CODE_SIZE : 0);
    unsigned base = any_register(), index = any_register(), scale = below(4);
    bool has_index = below(2) && index != base, has_base = !in_gs || below(3);
    if (has_index) {
        emit_constant(index, 3);
        rest -= 3U << scale;
    }
    uint32_t displacement = has_base ? below(1000) : (uint32_t)rest;
    if (has_base)
        emit_constant(base, rest - displacement);
    if (in_gs)
        EMIT(GS);
    EMIT(0x48 | reg >> 3 << 2 | (has_index ? index >> 3 << 1 : 0) | base >> 3, opcode,
         (has_base ? 0x84 : 4) | (reg & 7) << 3,
         scale << 6 | (has_index ? index & 7 : 4) << 3 | (has_base ? base & 7 : 5));
    emit_32(displacement);
}

static void emit_string(void)
{
    emit_constant(RSI, (uint64_t)any_data());
    emit_constant(RDI, (uint64_t)any_data());
    emit_constant(RCX, below(20));
    uint8_t opcode = ONE_OF(0xa4, 0xa5, 0xa6, 0xa7, 0xaa, 0xab, 0xac, 0xae, 0xaf);
    bool compares = (opcode & 0xf6) == 0xa6;
    EMIT(compares ? ONE_OF(0xf2, 0xf3) : 0xf3, ONE_OF(0x40, 0x48), opcode);
}

/* Each takes FAULT_SIZE bytes, which the handler skips. */
static void emit_fault(void)
{
    unsigned reg = any_register();
    switch (below(4)) {
    case 0:
        EMIT(0x0f, 0x0b, 0, 0, 0, 0, 0);
        break;
    case 1:
        EMIT(0x48, 0xff);
        emit_relative(ONE_OF(2, 4), arena + STACK_TOP, 0); /* call or jmp */
        break;
    default:
        EMIT(0x48 | reg >> 3 << 2, ONE_OF(0x89, 0x8b));
        emit_relative(reg, arena + STACK_TOP, 0);
    }
}

static void emit_steps(int count, int depth);

/* A jump or a call, of any form, to code that comes after a few bytes that must not run. */
static uint8_t *emit_transfer(bool is_call)
{
    uint64_t *target = next_target++;
    unsigned extension = is_call ? 2 : 4, form = below(4), reg = any_register();
    if (form == 0) {
        EMIT(is_call ? 0xe8 : 0xe9, 0, 0, 0, 0);
    } else if (form == 1) {
        EMIT(0xff);
        emit_relative(extension, target, 0);
    } else if (form == 2) {
        emit_with_operand(0xff, extension, target);
    } else {
        EMIT(0x48 | reg >> 3 << 2, 0x8b);
        emit_relative(reg, target, 0);
        EMIT(0x40 | reg >> 3, 0xff, 0xc0 | extension << 3 | (reg & 7));
    }
    uint8_t *after = next;
    EMIT(0xe9, 0, 0, 0, 0);
    *target = (uint64_t)next;
    if (form == 0)
        aim(after, next);
    return next;
}

static void emit_call(int depth)
{
    bool pops = below(4) == 0;
    if (pops)
        EMIT(0x50);
    uint8_t *over = emit_transfer(true);
    emit_steps((int)below(5), depth + 1);
    if (pops)
        EMIT(0xc2, 8, 0);
    else
        EMIT(0xc3);
    aim(over, next);
}

static void emit_loop(int depth)
{
    emit_constant(RCX, 1 + below(9));
    uint8_t *top = next;
    EMIT(0x51); /* push rcx */
    emit_steps((int)below(3), depth + 1);
    EMIT(0x59);
    if (below(2))
        EMIT(0xff, 0xc9, 0x0f, 0x85, 0, 0, 0, 0); /* dec ecx; jnz */
    else
        EMIT(ONE_OF(0xe0, 0xe1, 0xe2), 2, 0xeb, 5, 0xe9, 0, 0, 0, 0);
    aim(next, top);
}

static void emit_skip(int depth)
{
    if (below(6))
        EMIT(0x0f, 0x80 | below(16), 0, 0, 0, 0);
    else
        EMIT(ONE_OF(0x67, 0x2e), 0xe3, 5, 0xe9, 0, 0, 0, 0); /* jecxz or jrcxz */
    uint8_t *field = next;
    emit_steps((int)below(4), depth + 1);
    aim(field, next);
}

static void emit_pushes(void)
{
    unsigned count = 1 + below(5);
    for (unsigned i = 0; i < 2 * count; i++) {
        unsigned reg = any_register();
        EMIT(0x40 | reg >> 3, (i < count ? 0x50 : 0x58) | (reg & 7));
    }
}

static void emit_steps(int count, int depth)
{
    while (count-- > 0) {
        unsigned choice = below(depth < 3 ? 20 : 14);
        if (choice < 4)
            emit_between_registers();
        else if (choice < 7)
            emit_relative_operand();
        else if (choice < 9)
            emit_with_operand(arithmetic(), any_register(), any_data());
        else if (choice < 13)
            (void (*[])(void)){emit_vector_work, emit_string, emit_fault,
                               emit_pushes}[choice - 9]();
        else if (choice < 14)
            emit_transfer(false);
        else
            (void (*[])(int)){emit_call, emit_loop, emit_skip}[choice % 3](depth);
    }
}

static void make_function(void)
{
    next = arena;
    next_target = (uint64_t *)(arena + TARGETS);
    for (size_t i = 0; i < 2 * DATA_SIZE; i++)
        arena[CODE_SIZE + i] = (uint8_t)below(4);
    for (unsigned reg = 0; reg < REGISTERS; reg++)
        emit_constant(reg, reg == RSP ? (uint64_t)arena + STACK_TOP : random_word());
    if (has_avx2)
        EMIT(0xc5, 0xfc, 0x77); /* vzeroall */
    EMIT(0x39, 0xc8);
    emit_steps(STEPS, 0);
    EMIT(0xcc);
}

static void on_fault(int number, siginfo_t *info, void *untyped)
{
    greg_t *context = ((ucontext_t *)untyped)->uc_mcontext.gregs;
    mix(context, (REG_RIP + 1) * sizeof *context);
    mix(&(greg_t){context[REG_EFL] & STATUS_FLAGS}, sizeof(greg_t));
    mix(&info->si_addr, sizeof info->si_addr);
    mix(&info->si_code, sizeof info->si_code);
    mix(arena + CODE_SIZE, 2 * DATA_SIZE);
    if (number == SIGTRAP)
        setcontext(&caller);
    if (number == SIGSEGV && info->si_addr != arena + STACK_TOP) {
        printf("a stray fault at %llx, for %p\n", context[REG_RIP], info->si_addr);
        exit(1);
    }
    context[REG_RIP] += FAULT_SIZE;
}

static void run_function(bool is_writable)
{
    static volatile bool has_run;
    has_run = false;
    mprotect(arena, CODE_SIZE, PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0));
    syscall(SYS_arch_prctl, ARCH_SET_GS, arena + CODE_SIZE);
    getcontext(&caller);
    if (!has_run) {
        has_run = true;
        ((void (*)(void))arena)();
    }
    if (!is_writable)
        mprotect(arena, CODE_SIZE, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    state = strtoull(argv[1], NULL, 10);
    /* On a host with AVX-512 it runs whether or not CPUID shows it, so the test says. */
    has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    has_avx512 = getenv("HAS_AVX512");
    static char signal_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    uint8_t *arenas[] = {(uint8_t *)LOW_ARENA, (uint8_t *)0x500000000000};
    for (size_t i = 0; i < 2; i++)
        if (mmap(arenas[i], ARENA_SIZE, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != arenas[i] ||
            mprotect(arenas[i] + STACK_TOP, ARENA_SIZE - STACK_TOP, PROT_NONE))
            return 2;
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        arena = arenas[below(2)];
        hash = 0;
        make_function();
        run_function(below(2));
        printf("%016lx\n", hash);
    }
    return 0;
}
