# shellcheck shell=sh
# guest: athlon64_venice core2_penryn_t9600 corei5_lynnfield_750 corei5_arrandale_m520
# guest: corei7_sandy_bridge_2600k corei7_haswell_4770 corei7_skylake_x
# Linux's driver must take each slice of each built-in group as one group, and run it all the time.

groups='summary branch cache tlb frontend flops memory topdown memory-bound instruction-fetch rename
    l2-cache load-sources move-elimination load-dtlb alu-ports dispatch-stalls load-store-ports'
for group in $groups; do
    # A CPU may have no events for a group.
    tally plan -x ';' -M "$group" 2>/dev/null | awk -F ';' '
        $2 == "cpu" { events[$1] = events[$1] "," $NF }
        END { for (slice in events) print substr(events[slice], 2) }'
done | sort -u >"$GUEST_TMP/slices"
between "$GUEST_MODEL has slices" 5 100 "$(wc -l <"$GUEST_TMP/slices")"

while read -r slice; do
    run tally stat --strict --csv -e "{$slice}" -- true
    statuses=$(for event in $(echo "$slice" | tr , ' '); do status_of "$event"; done | sort -u)
    equal "$slice" "0 counted" "$STATUS $statuses"
    lacks "$slice is not split" "take turns" "$ERR"
done <"$GUEST_TMP/slices"

# The check above can fail: ten events fit on none of these CPUs.
run tally stat --csv -e '{rc4,r10000c4,r20000c4,r30000c4,r40000c4,rc5,r10000c5,r20000c5,r30000c5,r40000c5}' -- true
contains "too many events are split" "take turns" "$ERR"
