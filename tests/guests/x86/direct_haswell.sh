# shellcheck shell=sh
# guest: corei7_haswell_4770
# The msr back end's extra registers beside Linux's, and what the msr module refuses.

offcore=OFFCORE_RESPONSE.ALL_DATA_RD.L3_HIT
for backend in msr perf; do
    tally stat --backend $backend -C 0 -o /dev/null \
        -e $offcore.HITM_OTHER_CORE,$offcore.HIT_OTHER_CORE_NO_FWD -- msr read 0x186 0x187 0x1a6 0x1a7 |
        sed 's/^0x53/0x43/' | xargs >"$GUEST_TMP/$backend"
done
equal "two offcore events, as Linux programs them" "$(cat "$GUEST_TMP/perf")" "$(cat "$GUEST_TMP/msr")"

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

rmmod msr
exits "without the module" 125 tally stat --backend msr -e cycles -- true
insmod /msr.ko allow_writes=on
contains "it names the module" "modprobe msr" "$ERR"
