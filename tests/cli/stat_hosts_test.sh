# shellcheck shell=bash disable=SC2016 # jq expands these
# tally stat on machines that are not here: a recorded host, with tests/doubles/pmu.c as its kernel.
# shellcheck source=hosts.sh
. "$SOURCE/tests/cli/hosts.sh"

# stat_with SETTINGS OPTION...: counts `true` on the host in host.txt, into r.json and log.
stat_with() {
    rm -f log
    TALLY_HOST=host.txt PMU_DOUBLE=$1 PMU_LOG=log with_double pmu \
        tally stat -o r.json "${@:2}" -- true
}

FOUR=r0101,r0102,r0103,r0104

test_hybrid_counts_add_up_unscaled() {
    hybrid >host.txt
    stat_with 'share.4=75 share.10=25' -e instructions
    expect_json r.json '.counts[0] | .value == 1000 and .status == "counted"'
    stat_with 'share.4=100 share.10=0' -e instructions
    expect_json r.json '.counts[0] | .value == 1000 and .status == "counted"'
    stat_with 'share.4=30 share.10=20' -e instructions
    expect_json r.json '.counts[0] | .value == 1000 and .status == "estimated" and .coverage == 0.5'
}

test_hybrid_cores_take_turns_too() {
    hybrid >host.txt
    local events
    events=$(printf 'instructions:c=%d,' {1..12})task-clock
    TALLY_HOST=host.txt PMU_DOUBLE='timed=1 share.4=75 share.10=25' \
        LD_PRELOAD="$BUILD/doubles/pmu.so $BUILD/doubles/hurry.so" ASAN_OPTIONS=verify_asan_link_order=0 \
        tally stat -e "$events" -o r.json -- sleep 0.1
    expect_json r.json '.counts[-1].value as $truth | all(.counts[:-1][];
        .status == "estimated" and .coverage < 0.7 and (.value / $truth - 1 | fabs) < 0.001)'
}

test_a_software_event_is_never_scaled() {
    haswell 1 >host.txt
    stat_with share.1=90 -e page-faults
    expect_json r.json '.counts[0] | .value == 900 and .status == "counted"'
}

test_a_thread_that_ends_while_its_group_opens_is_not_a_missing_event() {
    haswell 1 >host.txt
    expect_exit 125 stat_with ends=1 -p $$ -e instructions,cycles
    expect_text err "has ended"
}

test_repeats_give_each_cpu_its_mean() {
    haswell 1 >host.txt
    stat_with '' -r 3 -a -A -e instructions
    expect_json r.json '[., .cpus[] | .counts[0].value] == [4000, 1000, 1000, 1000, 1000]'
}

test_hybrid_event_of_one_core_type() {
    hybrid >host.txt
    stat_with 'share.4=75 share.10=25' -e cpu_atom/event=0xc0/
    expect_json r.json '.counts[0].value == 250 and (.notes[0] | test("cpu_atom"))'
    stat_with 'share.4=100 share.10=0' -e cpu_atom/event=0xc0/
    expect_json r.json '.counts[0].status == "unavailable"'
}

test_hybrid_opens_each_pmu_on_its_cpus() {
    hybrid >host.txt
    stat_with '' -a -A -e instructions
    expect_json r.json '.counts[0].value == 6000 and all(.cpus[]; .counts[0].value == 1000)'
    expect_equal "$(cut -d: -f1 log | sort -u | xargs)" "0 4 1 4 2 4 3 4 4 10 5 10"
}

test_uncore_counts_once_a_socket() {
    haswell 4 >host.txt
    stat_with '' -a --per-socket -e power/energy-pkg/,uncore_imc/cas_count_read/
    expect_json r.json '.counts[0] | .value == 500 and .unit == "Joules" and .shared_by == "socket"'
    expect_json r.json '.counts[1] | .value == 4000 / 16384 and .unit == "MiB"'
    expect_json r.json '[.sockets[] | .socket, .counts[0].value] == [0, 250, 4000, 250]'
    stat_with '' -C 5,6,13 -e power/energy-pkg/
    expect_equal "$(count_of r.json power/energy-pkg/) $(sort -u log)" "250 4 30:2"
    stat_with '' -e power/energy-pkg/,instructions
    expect_json r.json '[.counts[].value] == [500, 1000] and (.notes[0] | test("same socket"))'
}

test_uncore_counts_once_a_node() {
    haswell 4 >host.txt
    export OMPI_COMM_WORLD_SIZE=4
    local rank
    for rank in 0 1; do
        export OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_LOCAL_RANK=$rank
        stat_with '' --strict -e power/energy-pkg/,instructions
    done
    expect_json r.0.json '[.counts[].value] == [500, 1000]'
    expect_json r.1.json '[.counts[].value] == [null, 1000] and .counts[0].shared_by == "socket"'
    expect_no_text log 30:2
    tally report --json r.?.json >merged.json
    expect_json merged.json '[.counts[].value] == [500, 2000]'
    stat_with '' -e power/energy-pkg/
    expect_json r.1.json '.counts[0].reason | test("first rank")'
}

test_512_cpus() {
    (($(ulimit -Hn) > 2100)) || skip "needs 2100 descriptors"
    haswell 128 >host.txt
    ulimit -Sn 1024
    stat_with '' -a -A --per-core --per-socket -e cycles,instructions,branches,cpu-clock
    expect_json r.json '[.cpus, .cores, .sockets | length] == [512, 256, 2]'
    expect_json r.json '[., .sockets[1], .cores[255] | .counts[0].value] == [512000, 256000, 2000]'
    ulimit -n 1024
    expect_exit 125 stat_with '' -a -e cycles,instructions,branches,cpu-clock
    grep -Eq 'needs 20[5-9][0-9] file descriptors' err || fail "$(cat err)"
}

test_offline_cpu_is_a_gap() {
    haswell 1 >host.txt
    stat_with offline=2 -a -A -e instructions
    expect_json r.json '[.cpus[].counts[0].value] == [1000, 1000, null, 1000]'
    expect_json r.json '.counts[0].status == "estimated" and (.notes[0] | test("CPU 2 went offline"))'
}

test_refused_group_is_split() {
    haswell 1 >host.txt
    stat_with '' --exact -e $FOUR
    expect_equal "$(sort -u log | wc -l)" 1
    stat_with accepts=2 --exact -e $FOUR
    expect_json r.json 'all(.counts[]; .value == 1000 and .status == "counted")'
    expect_json r.json '.notes[0] | test("refused")'
}

test_group_starved_by_the_watchdog_is_split() {
    haswell 1 >host.txt
    stat_with runs=3 --exact -e $FOUR
    expect_json r.json 'all(.counts[]; .value == 1000 and .status == "counted")'
    expect_json r.json '.notes[0] | test("watchdog")'
}

test_plans_around_a_watchdog_only_if_it_holds_a_counter() {
    { haswell 1 && echo /proc/sys/kernel/nmi_watchdog:1; } >host.txt
    stat_with runs=4 --exact -e $FOUR,cycles
    expect_json r.json 'all(.counts[]; .value == 1000) and (.notes[0] | test("NMI watchdog"))'
    stat_with '' -e $FOUR,cycles
    expect_json r.json 'all(.counts[]; .status == "counted")'
}

test_counter_that_never_runs_is_no_zero() {
    haswell 1 >host.txt
    stat_with runs=0 -e instructions,page-faults
    expect_json r.json '[.counts[].value] == [null, 1000] and .counts[0].cause == "not counted"'
    expect_exit 125 stat_with runs=0 -e instructions
    expect_exit 125 stat_with runs=0 --strict -e instructions,page-faults
    stat_with lost=1 -e instructions:D,page-faults
    expect_json r.json '.counts[0].reason | test("pinned")'
}

test_shared_counters_give_an_estimate() {
    haswell 1 >host.txt
    stat_with share.4=40 -e instructions
    expect_json r.json '.counts[0] | .value == 1000 and .status == "estimated" and .coverage == 0.4'
    expect_json r.json '.counts[0] | has("low") | not'
    stat_with share.4=40 --exact -e instructions
    expect_json r.json '.counts[0].status == "unavailable"'
}

test_read_is_retried_during_a_fork() {
    haswell 1 >host.txt
    stat_with busy=3 -e page-faults,task-clock
    expect_equal "$(count_of r.json page-faults)" 1000
    stat_with busy=1000 -e page-faults,task-clock
    expect_equal "$(count_of r.json page-faults status)" unavailable
}

test_names_the_cause_of_a_refusal() {
    haswell 1 >base.txt
    { cat base.txt && echo /proc/self/status:Seccomp: 2; } >host.txt
    expect_exit 125 stat_with refuse=1 -e instructions
    expect_text err seccomp
    { cat base.txt && echo /proc/sys/kernel/perf_event_paranoid:3; } >host.txt
    expect_exit 125 stat_with refuse=13 -e instructions
    expect_text err "perf_event_paranoid is 3"
    grep -v $PMUS/cpu/ base.txt | sed s/ecx=0x7ffaf3bf/ecx=0xfffaf3bf/ >host.txt
    stat_with refuse.4=2 -e instructions,page-faults
    expect_json r.json '(.counts[0].reason | test("virtual")) and .counts[1].value == 1000'
}

test_shares_of_any_thread_counts_do_not_depend_on_the_scope() {
    haswell 1 >host.txt
    stat_with '' -M issue_active_share
    local alone
    alone=$(metric_of r.json issue_active_share)
    stat_with '' -a -A -M 'issue_active_share,once=UOPS_ISSUED.ANY:any=1:cmask=1/cycles'
    expect_json r.json "[.. | objects | select(.name == \"issue_active_share\").value] |
        length == 5 and unique == [$alone]"
    expect_json r.json "200 * .metrics[1].value == $alone"
    tally report --json -M issue_active_share r.json >again.json
    expect_equal "$(metric_of again.json issue_active_share)" "$alone"
}

test_only_the_leader_of_pinned_events_is_pinned() {
    haswell 1 >host.txt
    stat_with '' -e r0101:D,r0102:D
    expect_equal "$(sort -u log)" "-1 4:101 4:102"
}

test_each_cause_of_a_missing_count_stays_apart() {
    haswell 1 >host.txt
    local asked=('runs=0 refuse.30=13 refuse.20=2' -e 'instructions,power/energy-pkg/,uncore_imc_0/event=1/,page-faults')
    stat_with "${asked[@]}"
    expect_json r.json '[.counts[].cause] == ["not counted", "denied", "unsupported", null]'
    local format reason
    for format in txt csv; do
        stat_with "${asked[@]}" -o "r.$format"
        for reason in "never ran it" "denies it" "no such event"; do
            expect_text "r.$format" "$reason"
        done
    done
}

test_what_needs_a_whole_cpu_is_denied_and_never_narrowed() {
    { haswell 1 && echo /proc/sys/kernel/perf_event_paranoid:2; } >host.txt
    stat_with paranoid=2 -e instructions,power/energy-pkg/,UOPS_ISSUED.ANY:any=1
    expect_json r.json '.counts[0] | .event == "instructions:u" and .value == 1000'
    expect_json r.json 'all(.counts[1:][]; .cause == "denied" and (.reason | test("paranoid=0")))'
}

test_an_offline_uncore_reader_is_a_gap() {
    haswell 4 >host.txt
    stat_with offline=4 -a --per-socket -e power/energy-pkg/
    expect_json r.json '[.sockets[].counts[0].value] == [250, null] and .counts[0].status == "estimated"'
}

test_slots_lead_their_shares_and_are_read_every_few_seconds() {
    icelake >host.txt
    local scope
    for scope in -D0 -C0; do
        TALLY_HOST=host.txt PMU_DOUBLE='timed=1 stale=2' PMU_LOG=log \
            LD_PRELOAD="$BUILD/doubles/pmu.so $BUILD/doubles/hurry.so" ASAN_OPTIONS=verify_asan_link_order=0 \
            tally stat $scope -e topdown-retiring -o r.json -- sleep 0.1
        expect_json r.json '.seconds > 4 and .counts[0].status == "counted"'
    done
    expect_equal "$(sort -u log | xargs)" "-1 4:400 4:8000 0 4:400 4:8000"
}
