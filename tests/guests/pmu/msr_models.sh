# shellcheck shell=sh disable=SC2086 # commands are split on purpose
# guest: icelake icelake-vm sapphirerapids sapphirerapids-vm alderlake alderlake-p lunarlake arrowlake
# guest: haswell zen3 zen4 zen5
# On every model, the msr back end and the listing of registers count what Linux's driver does.

loop='nops 11'
branches=0xc4
[ "${GUEST_MODEL#zen}" = "$GUEST_MODEL" ] || branches=0xc2
case $GUEST_MODEL in
zen3) selector=0xc0010200 stride=2 counters=6 others='' ;;
zen*) selector=0xc0010200 stride=2 counters=6 others=0xc0000301 ;;
lunarlake) selector=0x186 stride=1 counters=10 others='0x38d 0x38f' ;;
*) selector=0x186 stride=1 counters=8 others='0x38d 0x38f' ;;
esac
controls="$(seq $((selector)) $stride $((selector + (counters - 1) * stride))) $others"

# metrics BACKEND CPU GROUPS: "NAME VALUE" for each that has a value.
metrics() {
    run taskset $((1 << $2)) tally stat --backend "$1" -C "$2" --pin "$2" --csv -M "$3" -- $loop
    echo "$ERR" | awk -F , '$1 == "metric" && $3 != "" { print $2, $3 }'
}

# same_as_perf CPU GROUPS: within one point, or 1% of a small value.
same_as_perf() {
    metrics perf "$@" >"$GUEST_TMP/perf"
    metrics msr "$@" >"$GUEST_TMP/msr"
    between "CPU $1 has metrics of $2" 2 20 "$(wc -l <"$GUEST_TMP/perf")"
    equal "CPU $1, $2" "" "$(paste -d ' ' "$GUEST_TMP/perf" "$GUEST_TMP/msr" |
        awk '{ margin = $2 > 5 ? 1 : 0.01 + $2 / 100 }
            $1 != $3 || $2 - $4 > margin || $4 - $2 > margin')"
}

beside_perf() {
    same_as_perf 0 ipc,branch
    case $GUEST_MODEL in
    arrowlake | zen3) ;; # no top-down
    alderlake | lunarlake) same_as_perf 0 topdown-l1 && same_as_perf 1 ipc,topdown-l1 ;;
    *) same_as_perf 0 topdown-l1 ;;
    esac
    run tally stat --backend msr -- true # in a VM, a trial through Linux leaves an idle selector
    before=$(msr read $controls)
    exits "the default events" 0 tally stat --backend msr --pin 0 --csv -- $loop
    near "their miss rate" 2 "$(value_of branch_miss_rate)"
    equal "the controls are restored" "$before" "$(msr read $controls)"
}
in_setup root 0 beside_perf
in_setup root 1 beside_perf

events=$(seq -s , $counters | sed 's/[0-9][0-9]*/branches:u:c=&/g')
for threshold in $(seq $counters); do
    set_rate core "$(printf %#x $((threshold << 24 | branches)))" 200000
done
exits "an event for each counter" 0 tally stat --backend msr --pin 0 --csv -e $events -- $loop
equal "all count at once" $counters "$(echo "$ERR" | grep -c '^count,branches.*,2[0-9]\{6\},,counted')"

if [ "$GUEST_MODEL" = alderlake-p ]; then
    # Retiring goes from 40% to 70% of the slots, at the back end's cost.
    exits "shares in intervals" 0 tally stat --backend msr -I 10 --csv -e slots,topdown-retiring -- sh -c "
        $loop; $loop; printf 'core 0x8000 2100000\ncore 0x8300 0\n' >/proc/pmu; $loop; $loop"
    share() { ratio "$(value_of topdown-retiring 'time=*' | sed -n "$1p")" "$(value_of slots 'time=*' | sed -n "$1p")"; }
    near "the first interval" 0.4 "$(share 1)" 2
    near "the fourth has only its own slots" 0.7 "$(share 4)" 2
fi

# The listing, written to the registers as firmware would. On a hybrid, its first slice is a P-core's.
listing=$(tally plan --registers -x ' ' -e instructions:u,branch-misses:u | awk '$1 == 1 {
    for (at = 1; $at !~ /^0x/; at++);
    print $(at - 2), $at, $(at + 1), $(at + 2) }')
saved=$(msr read $others $selector)
echo "$listing" | while read -r _ address value _; do msr write $address $value; done
taskset 1 $loop
echo "$listing" | while read -r step address value _; do [ $step != stop ] || msr write $address 0; done
count_of() { printf %d "$(msr read "$(echo "$listing" | awk "/^clear .*$1/ { print \$2 }")")"; }
near "the listing counts" 0.004 "$(ratio "$(count_of branch-misses)" "$(count_of instructions)")" 5
for address in $others; do
    msr write $address "$(echo $saved | cut -d ' ' -f 1)"
    saved=$(echo $saved | cut -d ' ' -f 2-)
done
