# shellcheck shell=sh
# guest: alderlake lunarlake timeout=300
# A thread does a quarter of its work on a P-core at IPC 2, and the rest on an E-core at IPC 1. Two CPUs
# share the model's clock, which adds up to 3% to their counts but keeps their ratios.
# shellcheck source=../data/library.sh
. /job/data/library.sh
atom=cpu_atom/event=0xc0/u

migrates() {
    in_regions -e instructions:u,cycles:u,$atom -- marked migrates 500000
    first=$(region first instructions:u) second=$(region second instructions:u)
    near_with_turn "a region on both core types" 6000000 "$(region both instructions:u)"
    near "its cycles" $((first / 2 + second)) "$(region both cycles:u)"
    near "the cycles on the P-core" $((first / 2)) "$(region first cycles:u)"
    near "those on the E-core" "$second" "$(region second cycles:u)"
    equal "the other core type is no multiplexing" counted "$(region both cycles:u status)"
    near "one type's event" "$second" "$(region both $atom)"
    equal "is not scaled" counted "$(region both $atom status)"
    equal "and is 0 on the other" 0 "$(region first $atom)"

    in_regions --all-user -M retiring -- marked migrates 500000
    between "top-down on the P-core" 39 41 "$(region first retiring)"
    between "top-down on the E-core" 24 26 "$(region second cpu_atom/retiring)"

    run env EVENTS=instructions:u,cycles:u,$atom counting migrates 500000
    near_with_turn "a set's instructions" 6000000 "$(said instructions:u 3)"
    near "its cycles" "($(said instructions:u 3) + $(said $atom 3)) / 2" "$(said cycles:u 3)"
    near_with_turn "one type's event in it" 4500000 "$(said $atom 3)"
    equal "all are exact" 0 "$(said read)"
}
in_each_setup migrates

many=instructions:u,r11:u,r12:u,r13:u,r14:u,r15:u,r16:u,r17:u,r18:u,r19:u,r1a:u,r1b:u,r1c:u
run env EVENTS=$many counting migrates 5000000
equal "too many events for a set" estimated "$(said instructions:u)"
near "are scaled over both types" 60000000 "$(said instructions:u 3)" 3
in_regions -e $many -- marked migrates 5000000
equal "too many for a region" estimated "$(region both instructions:u status)"
near "are too" 60000000 "$(region both instructions:u)" 3

without_e_cores() {
    in_regions -e instructions:u,cycles:u,$atom -- marked plain 100000
    near "a region with the E-cores offline" 1500000 "$(region loop cycles:u)"
    equal "its status" counted "$(region loop cycles:u status)"
    equal "their own event" unavailable "$(region loop $atom status)"
    run env EVENTS=instructions:u,cycles:u counting differences 500000
    near "a set with the E-cores offline" 750000 "$(said count1)"
}
echo 0 >/sys/devices/system/cpu/cpu1/online
in_each_setup without_e_cores
