# shellcheck shell=bash
# A round of tests/programs/known_work.h, or a write of `workload`, is one hit of this event.
WRITES=mem:0x10000000:w:u

need_breakpoints() {
    tally stat -e $WRITES -- true 2>probe || skip "$(cat probe)"
}

# Run its programs with `setarch -R`, since older sanitizers
# cannot place their memory where addresses are very random.
need_thread_sanitizer() {
    [[ -x $BUILD/tests/races/watched_marked ]] || skip "this build has no ThreadSanitizer"
    setarch -R true || skip "address randomization cannot be turned off"
}
