# shellcheck shell=sh disable=SC2016 # the inner shell expands these
# guest: neoverse-n1 cpus=2
# A CPU that goes offline leaves a gap, and is counted again when it returns.

run tally stat --csv -a -A -I 20 -e instructions:u,cycles:u -- sh -c '
    switch=/sys/devices/system/cpu/cpu1/online
    echo 0 >$switch; sleep 0.1; echo 1 >$switch; sleep 0.1
    taskset 2 workload loop 5000000'
equal "the CPU that stayed" counted "$(status_of instructions:u cpu=0)"
equal "the CPU that left" estimated "$(status_of instructions:u cpu=1)"
between "its work after the gap" 10000000 12000000 "$(value_of instructions:u cpu=1)"
contains "an interval in the gap" unavailable "$(status_of instructions:u cpu=1 'time=*')"
contains "the note" "CPU 1 went offline" "$ERR"
