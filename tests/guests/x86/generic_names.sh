# shellcheck shell=sh
# guest: bx_generic athlon64_venice core2_penryn_t9600 corei5_lynnfield_750 corei5_arrandale_m520
# guest: corei7_sandy_bridge_2600k corei7_haswell_4770 corei7_skylake_x
# For each of Linux's names, its driver must write the selector that the catalog says it stands for.

selector=0x186
grep -q AuthenticAMD /proc/cpuinfo && selector=0xc0010000

# Names with no code of their own, and those that go on a fixed counter, leave no selector to read.
tally encode -x ';' cycles instructions cache-references cache-misses branches branch-misses \
    bus-cycles stalled-cycles-frontend stalled-cycles-backend L1-dcache-loads \
    L1-dcache-load-misses L1-dcache-stores L1-icache-load-misses LLC-load-misses dTLB-load-misses \
    dTLB-store-misses iTLB-loads iTLB-load-misses branch-load-misses 2>/dev/null |
    awk -F ';' '$4 ~ /^0x/ && $6 !~ /fixed/ { print $1, $4 }' >"$GUEST_TMP/names"
between "$GUEST_MODEL maps names" 10 19 "$(wc -l <"$GUEST_TMP/names")"

interrupt=0x100000
while read -r name value; do
    equal "$name" "$(printf 0x%x $((value | interrupt)))" \
        "$(tally stat -e "$name" -- msr read "$selector" 2>/dev/null </dev/null)"
done <"$GUEST_TMP/names"
