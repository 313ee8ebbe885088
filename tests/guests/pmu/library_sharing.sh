# shellcheck shell=sh
# guest: zen4
# Regions and counter sets that do not have the six counters to themselves.
# shellcheck source=../data/library.sh
. /job/data/library.sh
pinned=r11:D,r12:D,r13:D,r14:D,r15:D,r16:D

in_regions --all-user -M 'a=(rc0+r11+r12+r13+r14+r15)/rc0,b=(rc0+r76+r22+r23+r24+r25)/rc0' \
    -- marked plain 1000000
equal "formulas that take turns" "estimated estimated" \
    "$(region loop a status) $(region loop b status)"
near "the first takes its inputs from one turn" 1 "$(region loop a)" 0.01
near "and so does the second" 1.5 "$(region loop b)" 0.01

in_regions -e instructions:u -- marked squeezed 10000000
equal "before others want the counters" counted "$(region before instructions:u status)"
equal "while they come" estimated "$(region during instructions:u status)"
near "the estimate" 60000000 "$(region during instructions:u)" 5

run tally stat -a -e $pinned -o /dev/null -- \
    env EVENTS=instructions:u,page-faults,power/energy-pkg/ counting totals 1
contains "what never ran is not zero" "instructions:u unavailable nan" "$OUT"
contains "nor what cannot follow a thread" "energy-pkg/ unavailable nan 0 it counts a whole socket" "$OUT"
equal "the rest counts" "counted 3" "$(said page-faults) $(said read)"

run sh -c "{ sleep 1; tally stat -a -e $pinned -- sh -c 'echo; sleep 1' 2>/dev/null; } |
    EVENTS=instructions:uD counting waits 1000"
contains "a pinned event that loses its counter" "unavailable nan 0 a pinned event lost" "$OUT"
