# shellcheck shell=sh
# guest: athlon64_venice core2_penryn_t9600 corei5_lynnfield_750 corei5_arrandale_m520 timeout=300
# guest: corei7_sandy_bridge_2600k corei7_haswell_4770 corei7_skylake_x timeout=300
# Linux's driver must take each slice of each built-in group as one group, and run it all the time.

groups='summary branch cache tlb frontend flops memory topdown memory-bound instruction-fetch rename
    l2-cache load-sources move-elimination load-dtlb alu-ports dispatch-stalls load-store-ports'
for group in $groups; do
    # A CPU may have no events for a group.
    tally plan -x ';' -M "$group" 2>/dev/null | awk -F ';' '
        $2 == "cpu" && !seen[$1, $NF]++ { events[$1] = events[$1] "," $NF }
        END { for (slice in events) print substr(events[slice], 2) }'
done | sort -u >"$GUEST_TMP/slices"
between "$GUEST_MODEL has slices" 5 100 "$(wc -l <"$GUEST_TMP/slices")"

# Tally tries each group before the command runs, and takes turns if the kernel refuses or starves it.
outcome() {
    tally stat --strict --csv -e "{$1}" -- true 2>&1 </dev/null | awk -F , '
        /take turns/ || ($1 == "count" && $5 != "counted") { was_split = 1 }
        $1 == "count" { counts++ }
        END { print !counts ? $0 : was_split ? "split" : "whole" }'
}

while read -r slice; do
    equal "$slice" whole "$(outcome "$slice")"
done <"$GUEST_TMP/slices"

equal "ten events" split \
    "$(outcome rc4,r10000c4,r20000c4,r30000c4,r40000c4,rc5,r10000c5,r20000c5,r30000c5,r40000c5)"
