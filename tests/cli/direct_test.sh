# shellcheck shell=bash disable=SC2016 # inner shells expand the quoted commands
# The msr back end, on a model of the registers. In `poke CPU 0xe00CCCCC N`, N events of code CCCCC
# happen in user mode; 0xe10CCCCC is kernel mode.
# shellcheck source=register_model.sh
. "$SOURCE/tests/cli/register_model.sh"

count() { modelled tally stat --backend msr -o result.json "$@"; }

expect_count() {
    expect_equal "$(count_of result.json "$1") $(count_of result.json "$1" status)" "$2 counted"
}

# expect_unavailable EVENT REASON
expect_unavailable() {
    expect_equal "$(count_of result.json "$1")" null
    expect_text <(count_of result.json "$1" reason) "$2"
}

# expect_refusal TEXT OPTION...
expect_refusal() {
    expect_exit 125 count "${@:2}" -- touch ran
    expect_text err "$1"
    expect_no_writes
    [[ ! -e ran ]] || fail "the command ran"
}

# hold OPTION...: counts in the background until it is signalled, as the process $holder.
hold() {
    rm -f pids
    modelled tally stat --backend msr -o held.json "$@" -- \
        sh -c 'echo $PPID $$ >pids; exec sleep 100' 2>/dev/null &
    eventually test -s pids
    read -r holder sleeper <pids
    trap 'kill "$sleeper" 2>/dev/null || :; wait' EXIT
}

test_every_layout_counts_and_is_restored() {
    for model in p6 core-duo k8 haswell zen4 future; do
        machine $model
        count -e instructions:u,instructions:k -- poke 0 0xe00000c0 1000 0xe10000c0 7
        expect_count instructions:u 1000
        expect_count instructions:k 7
        expect_json result.json '.backend == "msr" and any(.notes[]; test("everything that runs"))'
        expect_restored
    done
}

test_modifiers_reach_the_selector() {
    machine haswell
    count -e UOPS_ISSUED.ANY:u:cmask=3:inv:edge:any=1:counter=1 -- cp root/dev/cpu/0/msr during
    expect_text during '0x187 0x3e5010e'
    expect_text during '0x38f 0x2'
    count -e instructions:k:any=1,cycles:u -- cp root/dev/cpu/0/msr during
    expect_text during '0x38d 0x25'
}

test_p6_starts_its_second_counter_through_the_first_selector() {
    machine p6
    modelled poke 0 0x186 0x79 0xc1 5
    remember_registers
    count -e instructions:counter=1 -- sh -c 'poke 0 0xe00000c0 9; cp root/dev/cpu/0/msr during'
    expect_count instructions:counter=1 9
    expect_text during '0x186 0x400000'
    expect_text during '0x187 0x300c0'
    expect_restored
}

test_zen_merges_a_pair() {
    machine zen4
    count -e fp_ret_sse_avx_ops.all,branch-misses -- poke 0 0xe0001f03 4000 0xe000ff03 4000
    expect_count fp_ret_sse_avx_ops.all 4000
    expect_text root/dev/cpu/0/writes 0xf004000ff
    expect_restored
}

test_zen_codes_have_twelve_bits() {
    machine zen4
    count -e r1000000c1 -- poke 0 0xe00100c1 12 0xe00000c1 500
    expect_count r1000000c1 12
}

test_northbridge_events_are_counted_once_a_node() {
    machine k8 4 1 2
    count -A -e DRAM_ACCESSES_PAGE.HIT,instructions -- \
        sh -c 'for cpu in 0 1 2 3; do poke $cpu 0xe00001e0 100 0xe00000c0 1; done'
    expect_count DRAM_ACCESSES_PAGE.HIT 200
    expect_count instructions 4
    expect_no_text root/dev/cpu/1/writes 0x4301e0
    expect_text result.json 'counted on another CPU'
    expect_restored
}

test_counters_wrap() {
    machine core-duo
    count -I 10 -e instructions -- \
        sh -c 'for lap in 1 2 3; do
            poke 0 0xe00000c0 0xc000000000
            lines=$(wc -l <result.json)
            until [ "$(wc -l <result.json)" -gt $((lines + 1)) ]; do sleep 0.01; done
        done'
    expect_equal "$(tail -n 1 result.json | jq '.counts[0].value')" $((3 * 0xc000000000))
}

test_energy_wraps_and_is_taken_once_a_socket() {
    machine haswell 2
    modelled poke 0 0x611 0xffffc000
    count -e power/energy-pkg/,power/energy-cores/ -- poke 0 0x611 0x8000 0x639 0x2001
    expect_count power/energy-pkg/ 3
    expect_count power/energy-cores/ 0.5
}

test_zen_energy_is_summed_over_cores() {
    machine zen4 4 2
    count -e power_core/energy-core/,power/energy-pkg/ -- \
        sh -c 'for cpu in 0 1 2 3; do poke $cpu 0xc001029a 0x10001 0xc001029b 0x50001; done'
    expect_count power_core/energy-core/ 2
    expect_count power/energy-pkg/ 5
}

test_more_events_than_counters_are_estimated() {
    machine core-duo
    count -e instructions,branches,branch-misses -- \
        sh -c 'for step in $(seq 60); do poke 0 0xe00000c0 9 0xe00000c4 9 0xe00000c5 9; sleep 0.003; done'
    expect_json result.json 'all(.counts[]; .status == "estimated" and .coverage < 1 and .value > 0)'
    expect_restored
}

test_busy_counters_are_planned_around() {
    machine haswell
    modelled poke 0 0x186 0x53003c 0xc1 77 0x38d 0xb0 0x30a 88 0x38f 0x200000001
    remember_registers
    rm root/dev/cpu/0/writes
    count -e cycles,instructions,L2_RQSTS.MISS -- poke 0 0xe0003f24 5 0xe00000c0 6
    expect_count L2_RQSTS.MISS 5
    expect_count instructions 6
    expect_count cycles 0
    ! grep -E '^0x(186|c1|30a) |^0x38d .*[^b].$' root/dev/cpu/0/writes || fail "it took a counter"
    expect_restored
}

test_an_event_whose_only_counter_is_busy_is_unavailable() {
    machine haswell
    modelled poke 0 0x188 0x43003c
    count -e CYCLE_ACTIVITY.STALLS_L1D_PENDING,instructions -- true
    expect_unavailable CYCLE_ACTIVITY.STALLS_L1D_PENDING counter
    expect_equal "$(register 0 0x188)" 0x43003c
}

test_reprogramming_is_noticed_and_left_alone() {
    machine haswell
    count -e L2_RQSTS.MISS:counter=0 -- poke 0 0x186 0x5300c4 0xc1 123
    expect_unavailable L2_RQSTS.MISS:counter=0 'reprogrammed to 0x5300c4'
    expect_equal "$(register 0 0x186) $(register 0 0xc1)" '0x5300c4 0x7b'

    machine haswell
    count -e L2_RQSTS.MISS -- poke 0 0x38f 0
    expect_unavailable L2_RQSTS.MISS 'register 0x38f'
    expect_restored
}

test_signals_restore_the_registers() {
    machine haswell 2
    for signal in INT TERM HUP USR1 ALRM XCPU; do
        hold -e cycles,L2_RQSTS.MISS
        expect_text root/dev/cpu/1/msr 0x433f24
        kill -$signal "$holder"
        wait $! || :
        kill "$sleeper" 2>/dev/null || :
        expect_restored
    done
}

test_the_next_run_cleans_up_after_a_killed_one() {
    machine haswell
    hold -e cycles,L2_RQSTS.MISS:counter=0,L2_RQSTS.REFERENCES:counter=1
    kill -KILL "$holder"
    wait $! || :
    expect_equal "$(register 0 0x186)" 0x433f24
    modelled poke 0 0x187 0x5300c4
    count -e branches:counter=0 -- poke 0 0xe00000c4 3
    expect_count branches:counter=0 3
    expect_equal "$(register 0 0x186) $(register 0 0x38d) $(register 0 0x187)" '0x0 0x0 0x5300c4'
}

test_two_runs_cannot_share_a_cpu() {
    machine haswell 2
    hold -C 1 -e cycles
    rm root/dev/cpu/*/writes
    expect_refusal "(process $holder) has the registers of CPU 1" -e instructions
    count -C 0 -e instructions -- poke 0 0xe00000c0 4
    expect_count instructions 4
}

test_a_catalog_cannot_reach_other_registers() {
    machine haswell
    mkdir -p data/tally
    for record in 'register count name=C# address=0x10' 'register global name=G address=0x1a0' \
        'register selector name=S# address=0x186 stride=9 limit=4 enabled=1' \
        'event mine event=0xb7 umask=1 offcore_rsp=1 msr=0xc0000082'; do
        printf 'extend haswell\nevent mine event=0xc4\n%s\n' "$record" >data/tally/mine.tally
        expect_refusal 'is not a counter register' -e mine
    done
    printf 'extend haswell\nfield int bits=20\nevent mine event=0xc4 int=1\n' >data/tally/mine.tally
    expect_refusal 'would raise interrupts' -e mine
}

test_obstacles_are_named_before_any_write() {
    machine haswell 2
    touch root/dev/cpu/1/locked
    echo '/sys/kernel/security/lockdown:none [integrity] confidentiality' >>host
    expect_refusal 'kernel lockdown forbids' -e cycles
    sed -i 's/none \[integrity\]/[none] integrity/' host
    echo '/sys/module/msr/parameters/allow_writes:off' >>host
    expect_refusal 'allow_writes=off' -e cycles
    rm root/dev/cpu/1/msr
    expect_refusal 'modprobe msr' -e cycles
    expect_refusal 'counts whole CPUs' -p $$ -e cycles
}

test_a_failing_write_spoils_only_its_event() {
    machine haswell
    touch root/dev/cpu/0/refuse-0x187
    count -e instructions,branches:counter=1 -- poke 0 0xe00000c0 8
    expect_unavailable branches:counter=1 'refused the value 0x4300c4 in register 0x187'
    expect_count instructions 8
    expect_restored
}

test_vanishing_writes_give_no_false_zero() {
    machine haswell
    touch root/dev/cpu/0/deaf
    expect_exit 125 count -e instructions -- true
    expect_text err 'does not keep what is written'
}

test_a_cpu_that_goes_offline_leaves_a_gap() {
    machine haswell 2
    count -e instructions -- sh -c 'poke 0 0xe00000c0 5; touch root/dev/cpu/1/offline'
    expect_json result.json '.counts[0].status != "counted" and any(.notes[]; test("CPU 1 went offline"))'
    rm root/dev/cpu/1/offline
    count -e cycles -- true
    expect_restored
}

test_the_library_starts_stops_clears_and_presets() {
    machine haswell
    local happen='!poke 0 0xe00000c0 10 0xe0003f24 3'
    modelled direct_calls 0 instructions,L2_RQSTS.MISS:counter=3 "$happen" read:0 \
        start "$happen" read:0 read:1 stop:1 "$happen" read:0 read:1 clear:0 read:0 \
        preset:1:0xfffffffffffe start:1 "$happen" read:1 since:1:0xfffffffffffe read:2 >out
    expect_equal "$(xargs <out)" 'fixed0=0 fixed0=10 pmc3=3 fixed0=20 pmc3=3 fixed0=0 pmc3=1 pmc3=3 the index of an event must be below 2'
    expect_restored
    modelled direct_calls 0 cycles start exit
    expect_restored
}

test_presets_allow_for_sign_extension() {
    machine haswell
    modelled direct_calls 0 branches preset:0:0x80000000 preset:0:0x1000000000000 >out
    expect_text out 'sign-extends'
    expect_text out 'does not fit the 48 bits'
    modelled poke 0 0x345 0x2000
    modelled direct_calls 0 branches:counter=0 preset:0:0x80000000 read:0 >out
    expect_text out pmc0=2147483648
}

test_the_library_refuses_what_it_cannot_count() {
    machine p6
    expect_exit 1 modelled direct_calls 0 instructions,cycles,branches
    expect_text out 'do not fit'
    expect_exit 1 modelled direct_calls 0 task-clock
    expect_text out "not counted by this CPU's own counters"
    expect_exit 1 modelled direct_calls 7 cycles
    expect_text out 'CPU 7 is offline'
    expect_no_writes
}

test_a_recorded_host_never_reaches_real_registers() {
    machine haswell
    sed -i 's/online:0-0/online:60000/' host
    TALLY_MSR_ROOT='' expect_refusal 'TALLY_HOST describes another machine' -e cycles
}

test_sibling_threads_share_an_offcore_register() {
    machine westmere 2 2
    count -C 0 -e cpu/event=0xb7,umask=1,offcore_rsp=0x4011/ -- \
        sh -c 'cp root/dev/cpu/0/msr during; direct_calls 1 cycles >sibling || :'
    expect_text during '0x1a6 0x4011'
    expect_text sibling 'has the registers of CPU 1'
    expect_restored
}
