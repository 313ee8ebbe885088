# shellcheck shell=bash
# What the tests of --sim share.

need_simulator() { [[ -x $BUILD/libexec/tally/tally-sim ]] || skip "built without Valgrind"; }

need_simulated_workloads() {
    need_simulator
    [[ -z ${SANITIZE:-} ]] || skip "Valgrind cannot run programs that are linked with a sanitizer"
}
