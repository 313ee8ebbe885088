# shellcheck shell=bash
# The library leaves its host alone. tests/programs/hosting.c fails if it does not.
# shellcheck source=regions.sh
. "$SOURCE/tests/cli/regions.sh"
export EVENTS=$WRITES

test_reused_descriptors_are_never_read_or_closed() {
    for mode in reuses-for-file reuses-for-pipe; do
        measure -- hosting $mode 5
        expect_region before 1 5
        expect_region during 1 null unavailable
        expect_region after 1 5
        expect_region child 1 5
        expect_region 'new 99' 1 1
    done
    expect_exit 0 hosting reuses-for-set 5
}

test_regions_go_on_after_all_descriptors_are_closed() {
    measure -- hosting closes-all 5
    expect_region work 3 15
}

test_closed_standard_streams_stay_closed() {
    measure -- hosting has-no-streams 5
    expect_region work 3 15
}

test_threads_and_sets_leave_no_descriptor() {
    measure -- hosting leaks-nothing 5
    expect_region thread 21 105
    expect_region 'to the last' 20 100
}

test_fork_handlers_may_have_markers() {
    measure -- hosting marks-in-fork-handlers 5
    expect_region work 2 10
    expect_region 'handler 0' 1 1
    expect_region 'handler 1' 2 2
}

test_regions_take_little_address_space() {
    need_perf_event
    [[ -z ${SANITIZE:-} ]] || skip "the sanitizers take much"
    cat >locks.c <<'END'
#include <stdlib.h>
#include <tally.h>
int main(void)
{
    TALLY_SCOPE("work");
    return system("grep VmSize /proc/$PPID/status");
}
END
    cc -I"$SOURCE/include" locks.c "$BUILD/libtally.a" -o locks
    expect_exit 0 tally stat --regions -e page-faults -- ./locks
    expect_between "$(awk '{ print $2 }' out)" 1 $(($(./locks | awk '{ print $2 }') + 2048))
}

test_an_unloaded_plugin_leaves_nothing() {
    [[ -z ${SANITIZE:-} ]] || skip "needs a library without sanitizers"
    need_perf_event
    echo 'void *work(void *none) { TALLY_SCOPE("plugin"); return none; }' >plugin.c
    cc -shared -fPIC -include tally.h -I"$SOURCE/include" plugin.c "$BUILD/libtally.a" -o plugin.so
    cat >host.c <<'END'
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
static void *(*work)(void *);
static pthread_barrier_t turn;
static void *serve(void *none)
{
    for (;;) {
        pthread_barrier_wait(&turn);
        work(none);
        pthread_barrier_wait(&turn);
    }
}
static void load_often(int in_pool)
{
    for (int i = 0; i < 20; i++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        pthread_t thread;
        work = dlsym(plugin, "work");
        work(0);
        pthread_create(&thread, 0, work, 0);
        pthread_join(thread, 0);
        for (int j = 0; j < 2 * in_pool; j++)
            pthread_barrier_wait(&turn);
        dlclose(plugin);
    }
    printf("%zu ", mallinfo2().uordblks >> 10);
    fflush(stdout);
    system("echo $(ls /proc/$PPID/fd | wc -l) $(grep -c 'regions$\\|SYSV' /proc/$PPID/maps)");
}
int main(void)
{
    pthread_t pool;
    pthread_barrier_init(&turn, 0, 2);
    pthread_create(&pool, 0, serve, 0);
    load_often(0);
    load_often(0);
    load_often(1);
}
END
    cc -w host.c -pthread -ldl -o host
    local memory descriptors
    read -r _ descriptors _ < <(./host)
    expect_exit 0 tally stat --regions -e page-faults,task-clock -o r.json -- ./host
    expect_equal "$(region plugin '[.calls, .counts[0].status]')" '[140,"counted"]'
    expect_equal "$(cut -d ' ' -f 2 out | sort -u)" "$descriptors"
    expect_equal "$(sed -n 2p out | cut -d ' ' -f 3)" 0
    read -r memory _ <out
    expect_between "$(sed -n 2p out | cut -d ' ' -f 1)" 0 $((memory + 64))
}
