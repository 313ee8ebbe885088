# shellcheck shell=sh
# guest: haswell smt=2
# Two CPUs keep their own counts on the msr back end, and top outlasts one of them.
# The event has no rate, so it counts only what the test adds.

event=r3f:counter=0
exits "two CPUs" 0 tally stat --backend msr --csv -A -e $event -- \
    sh -c 'msr -c 0 add 0x4c1 100; msr -c 1 add 0x4c1 23'
equal "each CPU, and the total" "100 23 123" \
    "$(value_of $event cpu=0) $(value_of $event cpu=1) $(value_of $event)"

before=$(msr -c 0 read 0x186)
exits "one CPU" 0 tally stat --backend msr -C 1 -e $event -- msr -c 0 read 0x186
equal "the other is untouched" "$before" "$OUT"

# seen FILE PATTERN
seen() {
    for _ in $(seq 40); do
        grep -q "$2" "$1" && return
        sleep 0.02
    done
    return 1
}

online=/sys/devices/system/cpu/cpu1/online rows=$GUEST_TMP/rows
for backend in perf msr; do
    tally top --backend $backend -I 50 -e r3f >>"$rows" 2>&1 &
    exits "$backend: top shows CPU 1" 0 seen "$rows" '^ *[0-9.]*  *1 '
    msr -c 1 add 0x4c1 321
    exits "$backend: top shows its count" 0 seen "$rows" '^ *[0-9.]*  *1 .* 321$'
    echo 0 >$online
    exits "$backend: top says that it is offline" 0 seen "$rows" 'Offline: CPU 1'
    : >"$rows"
    echo 1 >$online
    exits "$backend: top counts there again" 0 seen "$rows" '^ *[0-9.]*  *1 .* 0$'
    kill $!
    wait $! || fail "$backend: top ended with $?"
    : >"$rows"
done
