# shellcheck shell=bash
# What the tests of --sim share.

need_simulator() { [[ -x $BUILD/libexec/tally/tally-sim ]] || skip "built without Zydis"; }

need_simulated_workloads() {
    need_simulator
    [[ -z ${SANITIZE:-} ]] || skip "a sanitizer's own work would spoil the known counts"
}
