# shellcheck shell=sh disable=SC2086,SC2016 # lists are split, and inner shells expand commands
# guest: corei7_haswell_4770
# Haswell's groups on the msr back end, its library calls, and what the real driver refuses.

selectors='0x186 0x187 0x188 0x189'
inject='for count in 0xc1 0xc2 0xc3 0xc4; do msr add $count 1000; done
    msr add 0x309 300000; msr add 0x30a 200000'
for group in memory-bound instruction-fetch rename l2-cache load-sources move-elimination \
    load-dtlb alu-ports dispatch-stalls load-store-ports; do
    exits $group 0 tally stat --backend msr --csv -M $group -- sh -c "$inject; msr read 0x188"
    equal "$group: four events count at once" 4 "$(echo "$ERR" | grep -c '^count,.*,1000,,counted')"
    equal "$group: ipc" 1.5 "$(value_of ipc)"
    [ $group != memory-bound ] || equal "STALLS_L1D_PENDING is on counter 2" 0xc430ca3 "$OUT"
done

offcore=OFFCORE_RESPONSE.ALL_DATA_RD.L3_HIT
for backend in msr perf; do
    tally stat --backend $backend -C 0 -o /dev/null \
        -e $offcore.HITM_OTHER_CORE,$offcore.HIT_OTHER_CORE_NO_FWD -- msr read 0x186 0x187 0x1a6 0x1a7 |
        sed 's/^0x53/0x43/' | xargs >"$GUEST_TMP/$backend"
done
equal "two offcore events, as Linux programs them" "$(cat "$GUEST_TMP/perf")" "$(cat "$GUEST_TMP/msr")"

before=$(msr read $selectors 0x38d 0x38f)
run tally stat --backend msr -e cycles,L2_RQSTS.MISS -- sh -c 'kill -KILL $PPID'
contains "SIGKILL leaves a selector" 0x433f24 "$(msr read $selectors)"
exits "the run after SIGKILL" 0 tally stat --backend msr -e branches -- true
equal "it cleans up" "$before" "$(msr read $selectors 0x38d 0x38f)"

run direct_calls 0 L2_RQSTS.MISS:counter=1 preset:0:0xfffffffffffe start '!msr add 0xc2 5' stop \
    read:0 since:0:0xfffffffffffe clear read:0
equal "library calls" "pmc1=3 pmc1=5 pmc1=0" "$(echo "$OUT" | xargs)"

exits "without permission" 125 as_nobody tally stat --backend msr -e cycles -- true
contains "it names the device" "no permission to read and write /dev/cpu/0/msr" "$ERR"
chmod 666 /dev/cpu/0/msr
exits "without the capability" 125 as_nobody tally stat --backend msr -e cycles -- true
chmod 600 /dev/cpu/0/msr
contains "it names the capability" "needs the capability CAP_SYS_RAWIO" "$ERR"

filter=/sys/module/msr/parameters/allow_writes
usual=$(cat $filter)
echo off >$filter
exits "with the write filter" 125 tally stat --backend msr -e cycles -- true
echo "$usual" >$filter
contains "it names the filter" "write filter is on" "$ERR"
