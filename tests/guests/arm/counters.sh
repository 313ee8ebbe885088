# shellcheck shell=sh
# guest: neoverse-n1
# Counter sets on a real PMU driver. A round of `counting` is three instructions.

said() { echo "$OUT" | awk -v name="$1" -v column="${2:-2}" '$1 == name { print $column }'; }
export EVENTS=instructions:u,cycles:u

for access in 1 0; do
    set_kernel perf_user_access $access
    how="user access $access"

    run counting plain 100000
    equal "$how: the count" 300000 "$(said work)"
    equal "$how: read in user space" $access "$(said user-space)"

    run counting controls 100000
    equal "$how: not started" 0 "$(said unstarted)"
    between "$how: stopped" 300000 300300 "$(said once)"
    between "$how: started again" 600000 610000 "$(said twice)"
    between "$how: reset" 300000 300300 "$(said reset)"
    equal "$how: read in user space after a reset" $access "$(said user-space)"

    run counting foreign 100000
    between "$how: another thread reads the owner's count" 300000 310000 "$(said other-thread)"
    equal "$how: and not in user space" 0 "$(said user-space)"

    run counting forks 100000
    between "$how: the child counts itself" 900000 905000 "$(said child)"
    between "$how: the parent does too" 600000 605000 "$(said parent)"
done

set_kernel perf_user_access 1
run env KERNEL_READS=1 counting plain 100000
equal "kernel reads give the same count" 300000 "$(said work)"
equal "and are used when asked for" 0 "$(said user-space)"

run env EVENTS=cycles:u,page-faults,instructions:u counting plain 100000
equal "beside a software event" 300000 "$(said work)"

# A rival takes turns at the CPU, and the count passes 2^32.
marked plain 20000000 &
exits "reads agree with the kernel's" 0 counting agrees 15000000
wait
between "past a 32-bit wrap" 4500000000 4500200000 "$(said total)"
between "no read jumps" 1 2000 "$(said widest)"
equal "still in user space" 1 "$(said user-space)"

run env EVENTS='instructions:u,half=instructions:u/2' counting values 100000
between "a metric of two snapshots" 150000 150500 "$(said half 3)"

run env EVENTS=instructions:u,r40,r41,r42,r43,r44,r45,r46,r47,r48 counting values 40000000
equal "too many events are estimated" estimated "$(said instructions:u)"
between "and scaled" 117600000 122400000 "$(said instructions:u 3)"
between "with their times" 30 70 "$(said instructions:u 4)"
equal "tally_read says so" 1 "$(said read)"
