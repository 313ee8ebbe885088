# shellcheck shell=sh disable=SC2016 # inner shells expand the quoted commands
# guest: zen4 sockets=2 smt=2
# Counters that a socket shares are counted once for it. Each socket uses 100 W, and has two memory
# controllers that read 50,000 lines a millisecond.

energy=power/energy-pkg/ reads=amd_umc/event=0x0a,rdwrmask=1/ cpus=/sys/devices/system/cpu
per_second() { ratio "$1" "$(value_of seconds)"; }

exits "per socket" 0 tally stat --csv -a --per-socket -e "$energy,$reads" -- sleep 1
near "two sockets' power" 200 "$(per_second "$(value_of $energy)")"
near "four controllers' reads" 2e8 "$(per_second "$(value_of $reads)")"
for socket in 0 1; do
    near "socket $socket's power" 100 "$(per_second "$(value_of $energy socket=$socket)")"
    near "socket $socket's reads" 1e8 "$(per_second "$(value_of $reads socket=$socket)")"
done

for backend in perf msr; do
    exits "$backend: CPU 3" 0 tally stat --backend $backend --csv -C 3 -e $energy -- sleep 1
    near "$backend: its socket only" 100 "$(value_of $energy)"
    exits "$backend: all CPUs" 0 tally stat --backend $backend --csv -a -e $energy -- sleep 1
    near "$backend: each socket once" 200 "$(value_of $energy)"
done

set_rate watts 0xc001029a 5
exits "the cores' energy" 0 tally stat --backend msr -a --csv -e power_core/energy-core/ -- sleep 1
near "once for each core, not each thread" 10 "$(value_of power_core/energy-core/)"

exits "a command" 0 tally stat --csv -e $energy,instructions -- sleep 1
near "it gets both sockets" 200 "$(value_of $energy)"
contains "and is told so" "same socket" "$ERR"

exits "repeats" 0 tally stat --csv -r 3 -a -A -e cpu-clock -- sleep 1
near "a CPU has its mean" 1e9 "$(value_of cpu-clock cpu=2)"
near "and the total theirs" 4e9 "$(value_of cpu-clock)"

for rank in 0 1; do
    exits "rank $rank" 0 env OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=$rank \
        OMPI_COMM_WORLD_LOCAL_RANK=$rank tally stat --strict -o "$GUEST_TMP/r.json" \
        -e $energy,instructions -- sleep 1
done
contains "the second rank leaves it to the first" "first rank" "$(cat "$GUEST_TMP/r.1.json")"
exits "merging" 0 tally report --csv "$GUEST_TMP"/r.?.json
near "the node's energy is there once" 200 "$(value_of $energy)"

for backend in perf msr; do
    exits "$backend: a CPU goes offline" 0 tally stat --backend $backend --csv -a -A \
        -e instructions -- sh -c "sleep 0.1; echo 0 >$cpus/cpu3/online; sleep 0.5"
    equal "$backend: the total has a gap" estimated "$(status_of instructions)"
    equal "$backend: the other CPUs have none" counted "$(status_of instructions cpu=1)"
    contains "$backend: it names the CPU" "CPU 3 went offline" "$ERR"
    echo 1 >$cpus/cpu3/online
done

# Opening an energy event on a socket with no CPU online would crash Linux 6.12.
exits "a socket goes offline" 0 tally stat --csv -a --per-socket -e $energy -- \
    sh -c "sleep 0.1; echo 0 >$cpus/cpu3/online; echo 0 >$cpus/cpu2/online; sleep 0.5"
equal "its energy has a gap" "estimated counted" "$(status_of $energy) $(status_of $energy socket=0)"
