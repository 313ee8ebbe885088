# shellcheck shell=sh
# guest: sapphirerapids sapphirerapids-vm alderlake zen4 with=linux-perf
# guest: haswell smt=2 with=linux-perf
# The model itself, seen through perf and not through Tally.

# count EVENT OPTION... -- COMMAND...
count() { perf stat -x ' ' -e "$@" 2>&1 | awk '/^[0-9]/ { print $1; exit }'; }

# How many precise samples are of the workload's own loop.
precise_samples() {
    perf record -q -o "$GUEST_TMP/perf.data" -e "$1" -c 100000 workload loop 10000000
    perf script -i "$GUEST_TMP/perf.data" -F ip,sym | grep -c ' loop$'
}

# skidded NANOSECONDS: the percentage of precise samples whose interrupt came in another function.
skidded() {
    echo "$1" >/sys/module/pmu/parameters/skid
    perf record -q -g -o "$GUEST_TMP/perf.data" -e cycles:pp -c 20000 workload faults 1000
    perf script -i "$GUEST_TMP/perf.data" -F ip,sym -G | awk '{ print $2 }' >"$GUEST_TMP/events"
    perf script -i "$GUEST_TMP/perf.data" -F ip,sym --max-stack 1 | awk 'NF { print $2 }' |
        paste "$GUEST_TMP/events" - | awk '{ other += $1 != $2 } END { print 100 * other / NR }'
}

case $GUEST_MODEL in
haswell | sapphirerapids | zen4)
    between "no skid" 0 1 "$(skidded 0)"
    between "the usual skid" 10 100 "$(skidded 1000)"
    ;;
esac

case $GUEST_MODEL in
haswell)
    contains "the erratum" "worked around, HT is on" "$(dmesg)"
    near "AnyThread sees the sibling" 1e7 \
        "$(count cpu/event=0x3c,any/u -C 0 -- taskset 2 workload loop 10000000)" 3
    near "PEBS" 100 "$(precise_samples cycles:ppu)" 5
    ;;
sapphirerapids) near "adaptive PEBS" 100 "$(precise_samples cycles:ppu)" 5 ;;
zen4) near "IBS" 100 "$(precise_samples cycles:pp)" 5 ;;
*-vm)
    near "an allowed event" 4e6 "$(count branches:u -- workload loop 10000000)"
    equal "a filtered one opens, runs and counts nothing" 0 \
        "$(count cache-misses -- workload loop 1000000)"
    ;;
alderlake)
    atoms=/sys/bus/event_source/devices/cpu_atom/cpus
    echo 0 >/sys/devices/system/cpu/cpu1/online
    equal "an E-core leaves its PMU" "" "$(cat $atoms)"
    echo 1 >/sys/devices/system/cpu/cpu1/online
    near "and counts when it is back" 2e7 \
        "$(count cpu_atom/event=0xc0/u -- taskset 2 workload loop 10000000)" 3
    ;;
esac

interrupts() { awk '$1 == "PMI:" { print $2 }' /proc/interrupts; }
before=$(interrupts)
set_kernel watchdog_thresh 1
[ "$GUEST_MODEL" != zen4 ] || cycles=0x76
set_rate core "${cycles-0x3c}" 500000000 # so that the watchdog's period passes in milliseconds
set_kernel nmi_watchdog 1
taskset 1 workload loop 10000000
set_kernel nmi_watchdog 0
set_kernel watchdog_thresh 10
between "the watchdog interrupts" 1 100 $(($(interrupts) - before))
