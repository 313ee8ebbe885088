# shellcheck shell=sh
# guest: icelake sapphirerapids-vm zen4
# guest: haswell smt=2
# RDPMC gives what the kernel does: `counting agrees` fails unless a read through the kernel lies
# between two reads in user space.

said() { echo "$OUT" | awk -v name="$1" '$1 == name { print $2 }'; }

# agrees EVENTS IN-USER-SPACE
agrees() {
    exits "$1" 0 taskset 1 env EVENTS="$1" counting agrees 10000
    equal "$1: read in user space" "$2" "$(said user-space)"
    between "$1: it counts" 100000 1e8 "$(said total)"
}

general_and_fixed() {
    agrees branches:u,branch-misses:u 1
    agrees instructions:u,cycles:u 1
}
in_each_setup general_and_fixed

# RDPMC would give the register of all shares, and not a count.
[ "$GUEST_MODEL" != icelake ] || agrees slots:u,topdown-retiring:u 0

switch=$(echo /sys/bus/event_source/devices/cpu*/rdpmc | cut -d ' ' -f 1)
echo 0 >"$switch"
agrees branches:u 0
echo 1 >"$switch"
