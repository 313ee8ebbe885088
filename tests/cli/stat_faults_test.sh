# shellcheck shell=bash disable=SC2016 # inner shells and jq expand these
# When the system lets tally stat down, it says so, and leaves no child and no damaged file.

RUN=(tally stat -e 'task-clock,page-faults' -o results/r.json -- workload faults 100)

# check_outcome WHAT STATUS: a failure is explained and keeps the old file; a success is kept in
# `successes`, for check_successes.
check_outcome() {
    local files=(results/* results/.tally*) report=
    read -r report <out || :
    [[ $(<out) != *orphan* ]] || fail "$1 left a process behind"
    [[ ! -e ${files[1]} || $report == 87 ]] || fail "$1 left ${files[1]} behind"
    [[ ! -e ${files[1]} ]] || rm "${files[1]}"
    if (($2 == 0)); then
        echo "$(<results/r.json)" >>successes
    else
        (($2 == 125)) || fail "$1 gave status $2: $(cat err)"
        [[ $(<err) == *"tally: "* ]] || fail "$1 failed without a word"
        [[ $(<results/r.json) == old || $(<results/r.json) == *'"exit_status": 125'*'}' ]] ||
            fail "$1 damaged the file"
    fi
    [[ $(<err) != *Sanitizer* ]] || fail "$1: $(cat err)"
    echo old >results/r.json
}

check_successes() {
    jq -s . successes >all.json
    expect_json all.json 'all(.[].counts | length == 2 and
        (.[1] | (.value >= 100 and .value < 10000) or (.status == "unavailable" and .reason)); .)'
}

test_each_system_call() {
    need_perf_event
    fail_call 1 5 none true >out || skip "cannot trace system calls here"
    mkdir results
    echo old >results/r.json
    local call=0 status
    while ((++call)); do
        status=0
        fail_call $call 5 results/r.json "${RUN[@]}" >out 2>err || status=$?
        check_outcome "call $call (number $(<out))" $status
        [[ $(<out) != none ]] || break
    done
    expect_between $call 40 1000
    check_successes
}

test_each_allocation() {
    need_perf_event
    mkdir results
    echo old >results/r.json
    local allocation=0 status
    while ((++allocation)); do
        status=0
        fail_call 1 0 none env LD_PRELOAD="$BUILD/doubles/scarce_memory.so" \
            ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 SCARCE_AT=$allocation \
            SCARCE_MARK=mark$allocation "${RUN[@]}" >out 2>err || status=$?
        ((status != 77)) || skip "cannot trace system calls here"
        ((status == 0)) || [[ $(<err) == *memory* ]] || fail "allocation $allocation: $(cat err)"
        check_outcome "allocation $allocation" $status
        [[ -e mark$allocation ]] || break
    done
    expect_between $allocation 20 2000
    check_successes
}

test_full_disk() {
    need_perf_event
    expect_exit 125 tally stat -e page-faults -o /dev/full -- true
    expect_text err "No space left"
    expect_text err page-faults
    expect_exit 125 tally stat -I 1 -o /dev/full -- sh -c 'sleep 0.05; touch finished'
    [[ -e finished ]] || fail "the command was cut short"
}

test_file_size_limit_keeps_the_old_file() {
    need_perf_event
    echo old >r.json
    local status=0
    (ulimit -f 0 && exec tally stat -o r.json -- true) 2>&1 | cat >err || status=$?
    expect_equal $status 125
    expect_text err '"counts"'
    expect_equal "$(cat r.json) $(find . -name '.tally*')" "old "
}

test_closed_pipe() {
    need_perf_event
    local status=0
    tally stat -I 1 -o - -- sh -c 'until [ -e gone ]; do sleep 0.01; done; sleep 0.05; touch finished' 2>err |
        { head -1 >first && exec <&- && touch gone; } || status=$?
    expect_equal $status 125
    expect_text err "Broken pipe"
    [[ -e finished ]] || fail "the command was cut short"
}

test_closed_standard_streams() {
    need_perf_event
    tally stat -I 10 -o r.json -- sh -c 'echo stray; echo stray >&2; exit 0' <&- >&- 2>&-
    expect_json r.json '.format == 1'
}

# The double's clock makes each interval due at once.
test_100000_intervals_in_flat_memory() {
    need_perf_event
    [[ -z ${SANITIZE:-} ]] || skip "a sanitizer holds on to freed memory"
    mkfifo lines
    sleep 600 &
    sleeper=$!
    trap 'kill $sleeper' EXIT
    LD_PRELOAD=$BUILD/doubles/hurry.so tally stat -p $sleeper -I 1 -e page-faults -o lines &
    exec 3<lines
    local before after
    head -n 5000 <&3 >/dev/null
    before=$(awk '/^VmHWM/ { print $2 }' /proc/$!/status)
    expect_equal "$(head -n 100000 <&3 | wc -l)" 100000
    after=$(awk '/^VmHWM/ { print $2 }' /proc/$!/status)
    kill $!
    cat <&3 >rest
    wait $!
    expect_text rest "s elapsed"
    expect_between $((after - before)) 0 128
}
