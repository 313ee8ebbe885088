/*
 * hosting MODE COUNT: a program that does what servers do to their descriptors, their environment
 * and their children, with COUNT rounds of known work in each call of a region. It fails if the
 * library disturbs it. With $EVENTS set, it also reads a counter set.
 */
#include "known_work.h"
#include "tally.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 128
};

static tally_counters *counters;

static void call(const char *name, long rounds)
{
    errno = EDOM;
    TALLY_BEGIN(name);
    work(rounds);
    TALLY_END(name);
    REQUIRE(errno == EDOM);
}

static void open_set(void)
{
    errno = EDOM;
    if (getenv("EVENTS"))
        REQUIRE((counters = tally_open(getenv("EVENTS"), NULL, NULL)) && errno == EDOM);
}

static void wait_for_child(void)
{
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void call_in_child(const char *name, long rounds)
{
    if (fork() == 0) {
        call(name, rounds);
        _exit(0);
    }
    wait_for_child();
}

static int count_open(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void use_lost_set(void)
{
    uint64_t counts[8];
    errno = EDOM;
    if (!counters)
        return;
    REQUIRE(tally_read(counters, counts) == TALLY_UNAVAILABLE && counts[0] == TALLY_NO_COUNT);
    REQUIRE(tally_stop(counters, NULL) && tally_start(counters, NULL));
    REQUIRE(tally_reset(counters, NULL) && errno == EDOM);
    tally_close(counters);
}

/* Gives every descriptor's number to `own` in the middle of a region. */
static void take_numbers(int own, long rounds)
{
    alarm(60);
    open_set();
    call("before", rounds);
    TALLY_BEGIN("during");
    for (int descriptor = 3; descriptor < 64; descriptor++)
        REQUIRE(dup2(own, descriptor) == descriptor);
    TALLY_END("during");
    call("after", rounds);
    call_in_child("child", rounds);
    use_lost_set();
    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "new %d", i);
        call(name, 1);
    }
    for (int descriptor = 3; descriptor < 64; descriptor++)
        REQUIRE(fcntl(descriptor, F_GETFD) == 0);
}

static void reuses_for_file(long rounds)
{
    int own = open("own", O_RDWR | O_CREAT, 0666);
    REQUIRE(!ftruncate(own, 1000));
    take_numbers(own, rounds);
    REQUIRE(lseek(own, 0, SEEK_CUR) == 0 && lseek(own, 0, SEEK_END) == 1000);
}

static void reuses_for_pipe(long rounds)
{
    int ends[2];
    REQUIRE(!pipe(ends) && dup2(ends[1], DESCRIPTORS) == DESCRIPTORS);
    take_numbers(ends[0], rounds);
}

/* Another set's descriptor looks most like the one that was closed. */
static void reuses_for_set(long rounds)
{
    uint64_t count;
    open_set();
    closefrom(3);
    tally_counters *other = tally_open(getenv("EVENTS"), NULL, NULL);
    work(rounds);
    use_lost_set();
    REQUIRE(tally_read(other, &count) == 0 && count == (uint64_t)rounds);
}

static void closes_all(long rounds)
{
    for (int i = 0; i < 3; i++) {
        call("work", rounds);
        closefrom(3);
    }
}

static void has_no_streams(long rounds)
{
    int error_stream = dup(STDERR_FILENO);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        close(stream);
    open_set();
    call("work", rounds);
    pid_t child = fork();
    call("work", rounds);
    int lowest = fcntl(error_stream, F_DUPFD, 0) + fcntl(error_stream, F_DUPFD, 0);
    REQUIRE(fcntl(error_stream, F_DUPFD, 0) == STDERR_FILENO && lowest == 1);
    if (child)
        wait_for_child();
}

static void *call_in_thread(void *rounds)
{
    call("thread", (long)rounds);
    return NULL;
}

static void run_thread(void *(*run)(void *), long rounds)
{
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, run, (void *)rounds) && !pthread_join(thread, NULL));
}

static void end_late(void *rounds)
{
    work((long)rounds);
    TALLY_END("to the last");
}

static void *end_in_destructor(void *rounds)
{
    pthread_key_t key;
    TALLY_BEGIN("to the last");
    REQUIRE(!pthread_key_create(&key, end_late) && !pthread_setspecific(key, rounds));
    return NULL;
}

static void leaks_nothing(long rounds)
{
    run_thread(call_in_thread, rounds);
    int before = count_open();
    for (int i = 0; i < 20; i++) {
        run_thread(call_in_thread, rounds);
        run_thread(end_in_destructor, rounds);
        open_set();
        tally_close(counters);
    }
    REQUIRE(count_open() == before);
}

static void call_in_handler(void)
{
    static int number;
    char name[16];
    snprintf(name, sizeof name, "handler %d", number++);
    call(name, 1);
}

/* Handlers that come before the library's run while it holds its lock. */
static void marks_in_fork_handlers(long rounds)
{
    alarm(60);
    pthread_atfork(call_in_handler, call_in_handler, call_in_handler);
    call("work", rounds);
    call_in_child("work", rounds);
}

static void clones(long rounds)
{
    call("work", rounds);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        call("work", rounds);
        _exit(0);
    }
    wait_for_child();
}

static void clears_environment(long rounds)
{
    clearenv();
    call("work", rounds);
}

/* Whoever calls it leaves by _exit, since LeakSanitizer needs /proc. */
static void shut_in(void)
{
    REQUIRE(!chroot("empty") && !chdir("/"));
}

static void forks_after_chroot(long rounds)
{
    call("work", rounds);
    shut_in();
    for (int i = 0; i < 10; i++)
        call_in_child("work", rounds);
    _exit(0);
}

static void starts_after_chroot(long rounds)
{
    shut_in();
    call("work", rounds);
    _exit(0);
}

static void forbid(int number)
{
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
            !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}));
}

static void forbids_files(long rounds)
{
    forbid(SYS_openat);
    forbid(SYS_shmat);
    call("work", rounds);
    _exit(0);
}

static void forbids_counters(long rounds)
{
    forbid(SYS_perf_event_open);
    call("work", rounds);
}

static void forbids_control(long rounds)
{
    call("work", rounds);
    forbid(SYS_ioctl);
    call("work", rounds);
    _exit(0);
}

static void has_no_descriptors(long rounds)
{
    REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
    call("work", rounds);
    _exit(0);
}

static void plain(long rounds)
{
    call("work", rounds);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"plain", plain},
                                        {"reuses-for-file", reuses_for_file},
                                        {"reuses-for-pipe", reuses_for_pipe},
                                        {"reuses-for-set", reuses_for_set},
                                        {"closes-all", closes_all},
                                        {"has-no-descriptors", has_no_descriptors},
                                        {"has-no-streams", has_no_streams},
                                        {"leaks-nothing", leaks_nothing},
                                        {"marks-in-fork-handlers", marks_in_fork_handlers},
                                        {"clones", clones},
                                        {"clears-environment", clears_environment},
                                        {"forks-after-chroot", forks_after_chroot},
                                        {"starts-after-chroot", starts_after_chroot},
                                        {"forbids-files", forbids_files},
                                        {"forbids-counters", forbids_counters},
                                        {"forbids-control", forbids_control},
                                        {NULL, NULL}};
    return run_mode(modes, argc, argv);
}
