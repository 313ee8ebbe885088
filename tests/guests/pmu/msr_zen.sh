# shellcheck shell=sh disable=SC2086 # commands are split on purpose
# guest: zen3 zen4 zen5
# What is particular to Zen's registers: pairs of counters, the global control, and energy.

count() { exits "$1" 0 tally stat --backend msr --pin 0 --csv "$2" "$3" -- nops 20; }
selectors=$(seq $((0xc0010200)) 2 $((0xc001020a)))

zen() {
    # At 20 a cycle, a counter without its merge event would lose a quarter.
    count "FLOPs" -M gflops
    near "10 GFLOP/s" 10 "$(value_of gflops)" 2
    count "two pairs" -e r103,r803
    near "each has its own rate" 4 "$(ratio "$(value_of r803)" "$(value_of r103)")"

    count "a code of twelve bits" -e r1000000c2,rc2
    near "it is not the code of eight" 0.6 "$(ratio "$(value_of r1000000c2)" "$(value_of rc2)")"
    count "energy" -M package_power
    near "100 W" 100 "$(value_of package_power)"
}
set_rate core 0x1000000c2 120000
in_setup root 0 zen
in_setup root 1 zen

exits "a pair" 0 tally stat --backend msr -C 0 -e fp_ret_sse_avx_ops.all -- msr read $selectors
equal "its merge event is on an odd counter" 1 "$(echo "$OUT" | awk '/^0xf004000ff$/ { print (NR - 1) % 2 }')"

set_rate watts 0xc001029a 5
exits "a core's energy" 0 tally stat --backend msr --csv -e power_core/energy-core/ -- sleep 1
near "5 W" 5 "$(value_of power_core/energy-core/)"

# 32 bits of 2^-14 J wrap after 262 s at 1000 W.
set_rate watts 0xc001029b 990
exits "a long run" 0 tally stat --backend msr -C 0 --csv -e power/energy-pkg/ -- sleep 270
near "energy across a wrap" 267300 "$(value_of power/energy-pkg/)"

if [ "$GUEST_MODEL" != zen3 ]; then
    global=0xc0000301
    usual=$(msr read $global)
    msr write $global 0
    exits "PerfMonV2" 0 tally stat --backend msr -C 0 --csv -e branches:counter=3 -- msr read $global
    equal "it enables its own counter only, and then restores it" "0x8 0x0" "$OUT $(msr read $global)"
    run tally stat --backend msr -C 0 --csv -e branches,page-faults -- msr write $global 0
    contains "it notices that it was stopped" "register $global" "$(field reason branches)"
    msr write $global "$usual"
fi
