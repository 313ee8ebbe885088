# shellcheck shell=bash disable=SC2016 # inner shells expand the quoted commands
# The msr back end on the CPUs and faults that no guest has; tests/guests/pmu/msr*.sh has the rest.
# In `poke CPU 0xe000CCCC N`, N events of code CCCC happen in user mode; 0xe100CCCC is kernel mode.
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

test_every_layout_counts_and_is_restored() {
    for model in p6 core-duo k8 haswell future; do
        machine $model
        count -e instructions:u,instructions:k -- poke 0 0xe00000c0 1000 0xe10000c0 7
        expect_count instructions:u 1000
        expect_count instructions:k 7
        expect_json result.json '.backend == "msr" and any(.notes[]; test("everything that runs"))'
        expect_restored
    done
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
