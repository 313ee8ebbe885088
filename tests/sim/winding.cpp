// winding MODE...: control flow that leaves blocks and calls in every way. It runs in a child, on a
// stack of its own, so that its path does not depend on how the program was started. Prints the
// child's number.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

namespace
{

const size_t page = 4096;
volatile long sum;
sigjmp_buf escape;
char *guarded;

struct Cleanup {
    ~Cleanup()
    {
        sum = sum + 1;
    }
};

[[gnu::noinline]] void descend(int depth, void (*leave)())
{
    Cleanup cleanup;
    if (depth)
        descend(depth - 1, leave);
    else
        leave();
}

void exceptions()
{
    for (int depth = 0; depth < 1; depth++) {
        try {
            descend(depth + 1, [] { throw std::runtime_error("out"); });
        } catch (const std::exception &error) {
            sum = sum + error.what()[0];
        }
    }
}

// NOLINTBEGIN(cert-err52-cpp,bugprone-signal-handler,cert-msc54-cpp): these are what is tested
void jumps()
{
    for (volatile int depth = 0; depth < 5; depth = depth + 1)
        if (!sigsetjmp(escape, depth % 2))
            descend(depth, [] { siglongjmp(escape, 1); });
}

void signals()
{
    signal(SIGUSR1, [](int) { sum = sum + 1; });
    // A step's trap would reset the handler of a SIGTRAP that is blocked.
    struct sigaction on_trap = {};
    on_trap.sa_handler = [](int) { sum = sum + 2; };
    on_trap.sa_flags = SA_NODEFER;
    sigaction(SIGTRAP, &on_trap, nullptr);
    signal(SIGILL, [](int) { siglongjmp(escape, 1); });
    signal(SIGSEGV, [](int) { mprotect(guarded, page, PROT_READ | PROT_WRITE); });
    guarded =
        static_cast<char *>(mmap(nullptr, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (volatile int turn = 0; turn < 3; turn = turn + 1) {
        raise(SIGUSR1);
        __asm__ volatile("nop; int3; nop");
        if (!sigsetjmp(escape, 1))
            __asm__ volatile("nop; nop; ud2");
        mprotect(guarded, page, PROT_NONE);
        __asm__ volatile("nop; incb (%0); nop; cmpb $0, (%0); nop"
                         :
                         : "r"(guarded)
                         : "cc", "memory");
        mprotect(guarded, page, PROT_NONE);
        char *next = guarded;
        size_t left = 40;
        __asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(0) : "memory");
    }
}
// NOLINTEND(cert-err52-cpp,bugprone-signal-handler,cert-msc54-cpp)

void generated()
{
    auto *code = static_cast<unsigned char *>(mmap(reinterpret_cast<void *>(0x500000000000), page,
                                                   PROT_READ | PROT_WRITE | PROT_EXEC,
                                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    for (unsigned char nops = 1; nops < 6; nops++) {
        // mov ecx, 3; 1: NOPS; loop 1b; ret
        const unsigned char start[] = {0xb9, 3, 0, 0, 0};
        const unsigned char end[] = {0xe2, static_cast<unsigned char>(-2 - nops), 0xc3};
        memcpy(code, start, sizeof start);
        memset(code + sizeof start, 0x90, nops);
        memcpy(code + sizeof start + nops, end, sizeof end);
        reinterpret_cast<void (*)()>(code)();
    }
}

void library()
{
    static char text[200];
    static int numbers[40];
    for (int i = 0; i < 40; i++)
        numbers[i] = i * 7919 % 101;
    qsort(numbers, 40, sizeof *numbers, [](const void *left, const void *right) {
        return *static_cast<const int *>(left) - *static_cast<const int *>(right);
    });
    snprintf(text, sizeof text, "%d %f %s", numbers[7], numbers[9] / 7.0, "words");
}

void (*chosen[8])();

void run_chosen()
{
    for (void (**mode)() = chosen; *mode; mode++)
        (*mode)();
    _exit(0);
}

} // namespace

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } modes[] = {{"exceptions", exceptions},
                 {"jumps", jumps},
                 {"signals", signals},
                 {"generated", generated},
                 {"library", library}};
    size_t count = 0;
    for (const auto &mode : modes)
        for (int i = 1; i < argc; i++)
            if (strcmp(argv[i], mode.name) == 0 && count < 7)
                chosen[count++] = mode.run;
    alignas(page) static char stack[64 * page];
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stack, 0, sizeof stack};
    makecontext(&context, run_chosen, 0);
    exceptions(); // the first sorts a table, in millions of steps
    pid_t child = fork();
    if (child == 0)
        setcontext(&context);
    int status = 1;
    waitpid(child, &status, 0);
    printf("%d\n", child);
    return status != 0;
}
