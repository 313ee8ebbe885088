# shellcheck shell=bash disable=SC2016 # inner shells expand these
# Work in a region is counted, or else the region's counts are not called counted.
# shellcheck source=regions.sh
. "$SOURCE/tests/cli/regions.sh"

need_channel() { ipcs -m 2>/dev/null | grep -q shmid || skip "needs System V shared memory"; }

# after_a_call COMMAND: measures one call of 5 rounds, and then the command.
after_a_call() { measure -- sh -c "hosting plain 5; $1"; }

expect_lower_bound() {
    expect_region work 1 5 estimated
    expect_equal "$(region work '.counts[0] | has("low")')" false
    expect_note "$1"
}

test_a_cleared_environment_is_counted() {
    need_channel
    after_a_call "env -i $BUILD/programs/hosting plain 5; hosting clears-environment 5"
    expect_region work 3 15
}

test_children_after_a_chroot_are_counted() {
    need_root
    mkdir empty
    measure -- hosting forks-after-chroot 5
    expect_region work 11 55
    TALLY_REGIONS=files TALLY_EVENTS=$WRITES hosting forks-after-chroot 5
    tally report -o r.json files
    expect_region work 11 55
}

test_a_first_marker_after_a_chroot_is_missed_openly() {
    need_root
    need_channel
    mkdir empty
    after_a_call 'hosting starts-after-chroot 5'
    expect_lower_bound "could not record its regions"
    STATUS=125 measure -- hosting starts-after-chroot 5
    expect_text err "No such file or directory"
}

test_a_seccomp_filter_is_missed_openly() {
    need_channel
    after_a_call 'hosting forbids-files 5'
    expect_lower_bound "Operation not permitted"
    [[ -z ${SANITIZE:-} ]] || return 0
    after_a_call 'hosting forbids-counters 5'
    expect_equal "$(region work '.counts[0].status != "counted"')" true
    measure -- hosting forbids-control 5
    expect_region work 2 null unavailable
}

test_no_room_for_a_file_is_missed_openly() {
    need_channel
    after_a_call 'ulimit -f 0; hosting plain 5'
    expect_lower_bound "File too large"
    after_a_call 'hosting has-no-descriptors 5'
    expect_lower_bound "Too many open files"
}

test_a_full_disk_raises_no_signal_and_is_missed_openly() {
    need_breakpoints
    need_channel
    mkdir disk
    unshare -rm mount -t tmpfs tmpfs disk || skip "cannot mount a file system"
    TMPDIR=$PWD/disk expect_exit 0 unshare -rm sh -c 'mount -t tmpfs -o size=16k tmpfs disk && "$@"' \
        sh tally stat --regions -e "$WRITES" -o r.json -- \
        sh -ec 'hosting plain 5; marked many-names 100; hosting plain 5'
    expect_lower_bound "No space left on device"
    expect_note "some calls are left out"
}

test_another_users_process_is_missed_openly() {
    need_channel
    [[ -z ${SANITIZE:-} ]] || skip "LeakSanitizer cannot run set-user-ID"
    as_nobody true
    after_a_call 'setpriv --reuid=65534 --regid=65534 --clear-groups env -i nobody/hosting plain 5'
    expect_lower_bound "set-user-ID"
    install -m 4755 -o 65534 "$BUILD/programs/hosting" setuid
    install -m 4755 -o 65534 "$(command -v id)" id
    [[ $(./id -u) == 65534 ]] || skip "this file system ignores set-user-ID"
    after_a_call './setuid plain 5'
    expect_lower_bound "set-user-ID"
}

test_a_file_that_is_left_out_makes_the_rest_lower_bounds() {
    after_a_call 'TALLY_EVENTS=page-faults hosting plain 5'
    expect_lower_bound "other events"
    after_a_call 'TALLY_EVENTS=page-fualts hosting plain 5'
    expect_lower_bound "did you mean"
}

test_a_bare_clone_is_missed_openly() {
    [[ -z ${SANITIZE:-} ]] || skip "the sanitizers do not follow a bare clone"
    measure -- hosting clones 5
    expect_lower_bound "bare clone"
}

test_too_many_names_make_lower_bounds() {
    need_perf_event
    TALLY_REGIONS=files TALLY_EVENTS=page-faults marked many-names 65600
    tally report --csv files >out
    expect_text out estimated
    expect_no_text out ,counted
}

test_a_command_that_marks_nothing_more_stays_counted() {
    after_a_call 'env -i true; counting plain 1; (ulimit -f 0; hosting) 2>/dev/null; true'
    expect_region work 1 5
}
