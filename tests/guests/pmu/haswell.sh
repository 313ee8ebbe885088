# shellcheck shell=sh
# guest: haswell
# guest: haswell smt=2
# Haswell's ten groups give the answers that follow from rates/haswell, through both back ends.

# GROUP METRIC=ANSWER...; METRIC/ is a count, and its answer is for each instruction.
answers='
memory-bound no_execute_share=30 load_stall_share=20 l1d_stall_share=15 l2_stall_share=10
    ipc=2 package_power=100 instructions_per_joule=1e7
instruction-fetch icache_hit_rate=99 icache_mpki=2 icache_hits/=0.198 icache_stall_share=7
    queue_full_share=3 ipc=2 package_power=100
rename issue_1_share=25 issue_2_share=23 issue_3_share=19 issue_4_share=13 issue_active_share=80
    core_uops_per_cycle=1.8 core_uops_issued/=0.9 core_ipc=2
l2-cache l2_hit_rate=75 l2_hit_bandwidth=1.92e9 l2_fill_bandwidth=7.68e8
    l2_writeback_bandwidth=2.56e8 ipc=2 package_power=100
load-sources loads_retired/=0.3 l1_load_share=92 l2_load_share=5 l3_load_share=2 memory_load_share=1
    l1_load_mpki=24 l2_load_mpki=9 l3_load_mpki=3 ipc=2
move-elimination move_elimination_rate=80 int_move_elimination_rate=90 simd_move_elimination_rate=60
    moves_eliminated/=0.06 move_candidates/=0.075 int_moves_eliminated/=0.045
    int_move_candidates/=0.05 simd_moves_eliminated/=0.015 simd_move_candidates/=0.025 ipc=2
load-dtlb load_stlb_hits/=0.004 load_walks_started/=0.001 load_walks_completed/=0.0009
    load_dtlb_mpki=5 load_stlb_hit_rate=80 load_cycles_per_walk=30 load_walk_share=6
    load_walk_completion_rate=90 ipc=2
alu-ports port_0_share=30 port_1_share=28 port_5_share=24 port_6_share=42 ipc=2 package_power=100
    core_power=60 instructions_per_core_joule=1.6667e7
dispatch-stalls resource_stall_share=18 store_buffer_stall_share=4 scheduler_stall_share=11
    reorder_buffer_stall_share=2 ipc=2
load-store-ports port_2_share=35 port_3_share=37 port_4_share=20 port_7_share=8 ipc=2'

# What misses its answer in the last run: by 1% if it was counted, and by 5% if estimated.
# With SMT, 1% becomes 2.5%, since even an idle sibling wakes at times and takes its half.
misses() {
    exact=0.01
    [ ! -e /sys/devices/system/cpu/cpu1 ] || exact=0.025
    echo "$ERR" | awk -F , -v answers="$*" -v exact=$exact '
        $1 == "metric" || $2 == "instructions" { value[$2] = $3; status[$2] = $5 }
        END {
            for (n = split(answers, pairs, " "); n; n--) {
                split(pairs[n], pair, "=")
                name = pair[1]
                actual = sub("/", "", name) ? value[name] / value["instructions"] : value[name]
                counted = status[name] == "counted" && status["instructions"] == "counted"
                margin = counted ? exact : 0.05
                if (actual < pair[2] * (1 - margin) || actual > pair[2] * (1 + margin))
                    print pairs[n], "is", actual, status[name]
            }
        }'
}

# group BACKEND GROUP ANSWER...: Tally stays on CPU 0, since a sibling that ran would halve the rates.
group() {
    what="$2 through $1"
    exits "$what" 0 taskset 1 tally stat --backend "$1" --pin 0 --csv -e instructions -M "$2" -- \
        nops 130
    # With SMT, the watchdog's cycles leave too few counters, and so does the erratum for loads.
    if [ ! -e /sys/devices/system/cpu/cpu1 ] || { [ "$WATCHDOG" = 0 ] && [ "$2" != load-sources ]; }; then
        lacks "$what: all at once" ,estimated, "$ERR"
    fi
    shift 2
    equal "$what: answers" "" "$(misses "$@")"
}

all_groups() {
    # shellcheck disable=SC2086 # the words of a line
    echo $answers | sed 's/ \([a-z0-9-]*\) /\n\1 /g' | while read -r line; do
        group perf $line </dev/null
        group msr $line </dev/null
    done
}
in_setup root 0 all_groups
in_setup root 1 all_groups
