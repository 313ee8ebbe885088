# shellcheck shell=sh
# guest: neoverse-n1
# Regions on a real PMU driver. A round of `marked` is three instructions.

region() { value_of "${2:-instructions:u}" "region=$1"; }
near() { between "$1" $(($2 - $3)) $(($2 + $3)) "$4"; }
measure() { run tally stat --regions --csv -e instructions:u,cycles:u -- marked "$@"; }

for access in 1 0; do
    set_kernel perf_user_access $access
    how="user access $access"

    measure plain 10000
    near "$how: ten calls" 300000 100 "$(region loop)"
    near "$how: cycles" 300000 100 "$(region loop cycles:u)"
    between "$how: an empty region" 0 10 "$(region empty)"
    near "$how: three sizes" 180000 30 "$(region growing)"
    equal "$how: status" counted "$(status_of instructions:u region=loop)"

    measure nested 10000
    near "$how: inner" 300000 100 "$(region inner)"
    near "$how: outer" 600000 100 "$(region outer)"
    near "$how: inner by name" 300000 100 "$(region 'inner by name')"
    near "$how: outer by name" 600000 100 "$(region 'outer by name')"
    near "$how: around a first use" 60000 10 "$(region first)"
    near "$how: overlapping" 30000 10 "$(region overlapping)"

    measure crowded 1000
    # The loop takes 3 a round, and the compiler's code for a marker varies by 1.
    between "$how: the loop around 1000 inner regions" 900 5100 "$(region outer)"

    measure recursive 10000
    near "$how: recursion, with the function's own calls" 300000 200 "$(region recursive)"

    measure forks 10000
    near "$how: parent and child" 120000 40 "$(region worker)"

    measure threads 10000
    near "$how: 64 threads" 19200000 6400 "$(region worker)"
    near "$how: around two regions of theirs" 38400000 12800 "$(region team)"
done

set_kernel perf_user_access 1
run tally stat --regions --csv -M ipc --all-user -- marked plain 10000
between "a metric" 0.999 1.001 "$(region loop ipc)"

run tally stat --regions --csv -e instructions:u,page-faults -- marked nested 10000
near "beside a software event" 600000 100 "$(region outer)"

many=instructions:u,r40,r41,r42,r43,r44,r45,r46,r47,r48
run tally stat --regions --csv -e $many -- marked plain 4000000
equal "too many events are estimated" estimated "$(status_of instructions:u region=loop)"
near "and scaled" 120000000 2400000 "$(region loop)"
exits "--exact refuses turns" 125 tally stat --regions --exact -e $many -- marked plain 1

run tally stat --regions --csv -e instructions:u -- marked squeezed 20000000
equal "before others want the counters" counted "$(status_of instructions:u region=before)"
near "its count" 60000000 10 "$(region before)"
for name in during after; do
    equal "$name that" estimated "$(status_of instructions:u region=$name)"
done
near "the estimate during" 120000000 6000000 "$(region during)"
near "the estimate after" 60000000 3000000 "$(region after)"

set_kernel perf_event_paranoid 2
run as_nobody tally stat --regions --csv -e instructions -- marked plain 10000
near "nobody's count is narrowed" 300000 100 "$(region loop)"
