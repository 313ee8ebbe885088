# shellcheck shell=sh disable=SC2016 # inner shells expand these
# guest: haswell icelake icelake-vm sapphirerapids sapphirerapids-vm alderlake-p zen3 zen4 zen5 cpus=2 timeout=240
# guest: alderlake lunarlake timeout=480
# Whole CPUs, running processes and tally top give the model's rates.

is_hybrid() { grep -qs . /sys/devices/cpu_atom/cpus; }

# Sets IPC and MISSES, in percent, to the model's rates on that CPU.
rates_on() {
    IPC=2 MISSES=2
    if grep -q '^cpu family.*: 26' /proc/cpuinfo; then IPC=2.6667; fi
    if is_hybrid && [ "$1" = 1 ]; then IPC=1 MISSES=5; fi
}

# check_cpus WHAT CPUS [COLUMN=VALUE]
check_cpus() {
    for cpu in $2; do
        rates_on "$cpu"
        near "$1: IPC of CPU $cpu" $IPC "$(value_of ipc "cpu=$cpu" ${3+"$3"})"
        near "$1: misses of CPU $cpu" $MISSES "$(value_of branch_miss_rate "cpu=$cpu" ${3+"$3"})"
    done
}

# whole_cpus CPU...
whole_cpus() {
    if [ "$AS_USER" = nobody ]; then
        exits "-a without permission" 125 tally stat -a -A -M ipc -- true
        contains "its fix" perf_event_paranoid=0 "$ERR"
        run tally top -n 1 -I 10 --csv -M ipc
        contains "top without permission" perf_event_paranoid=0 "$OUT$ERR"
        set_kernel perf_event_paranoid 0
    fi
    exits "-a -A" 0 tally stat --csv -a -A -M ipc,branch_miss_rate -- \
        sh -c 'for cpu; do taskset -c $cpu workload loop 1000000; done' sh "$@"
    check_cpus "-a -A" "$*"
    equal "-a -A: the total" counted "$(status_of ipc)"
    loops=
    for cpu; do
        taskset -c "$cpu" workload loop 1000000000 &
        loops="$loops $!"
    done
    exits "top" 0 tally top -n 1 -I 10 --csv -M ipc,branch_miss_rate
    # shellcheck disable=SC2086 # a list
    kill $loops
    check_cpus top "$*" 'time=*'
    set_kernel perf_event_paranoid 2
}

# attach SCRIPT: counts a shell of the user's that runs SCRIPT on CPU 0, once Tally has attached.
attach() {
    rm -f "$GUEST_TMP/go" "$GUEST_TMP/end"
    mkfifo -m 666 "$GUEST_TMP/go" "$GUEST_TMP/end"
    exits "-p" 0 sh -c 'cd $0; taskset -c 0 sh -c "echo >end; read -r x <go; $1; echo >end" &
        read -r x <end
        exec tally stat --csv -p $! -e instructions:u -M ipc,branch_miss_rate -- \
            sh -c "echo >go; read -r x <end"' "$GUEST_TMP" "$1"
}

process() {
    attach 'workload loop 5000000'
    rates_on 0
    near "-p: IPC" $IPC "$(value_of ipc)"
    near "-p: misses" $MISSES "$(value_of branch_miss_rate)"
    equal "-p: the status" counted "$(status_of instructions:u)"
    between "-p: instructions" 10000000 11500000 "$(value_of instructions:u)"
}

# Equal times at IPCs of 2 and 1 make 4/3.
migration() {
    attach 'workload hops 2000000 6'
    equal "a thread that migrates: the status" counted "$(status_of instructions:u)"
    between "its instructions" 24000000 26000000 "$(value_of instructions:u)"
    near "its IPC" 1.3333 "$(value_of ipc)" 5
}

# scopes CPU...
scopes() {
    whole_cpus "$@"
    process
    if is_hybrid && [ $# = 2 ]; then migration; fi
}

in_each_setup scopes 0 1
if is_hybrid; then
    echo 0 >/sys/devices/system/cpu/cpu1/online
    in_each_setup scopes 0
    echo 1 >/sys/devices/system/cpu/cpu1/online
fi
