# shellcheck shell=sh
# guest: alderlake
# Each type of core has a PMU of its own. CPU 0 is a P-core and CPU 1 an E-core.

loop='workload loop 5000000'
atom=cpu_atom/event=0xc0/u

exits "all CPUs" 0 tally stat --csv -a -A -M ipc -- sh -c "taskset 1 $loop; taskset 2 $loop"
near "the P-core's IPC" 2 "$(value_of ipc cpu=0)"
near "the E-core's IPC" 1 "$(value_of ipc cpu=1)"

one_type() {
    exits "half on each" 0 tally stat --csv --pin 0 -e $atom,instructions:u -- \
        sh -c "$loop; taskset 2 $loop"
    near "an E-core event is not scaled up" 1e7 "$(value_of $atom)" 5
    near "a generic one has both halves" 2e7 "$(value_of instructions:u)" 5
    equal "both are counted" "counted counted" "$(status_of $atom) $(status_of instructions:u)"
    # shellcheck disable=SC2086 # a command and its words
    exits "only on the P-core" 0 taskset 1 tally stat --csv -e $atom,instructions:u -- $loop
    equal "the E-core event is a true zero" "0 counted" "$(value_of $atom) $(status_of $atom)"
}
in_each_setup one_type

# More events than either type has counters, all at the rate of the instructions.
events=''
for threshold in $(seq 12); do
    set_rate core "$(printf %#x $((threshold << 24 | 0xc0)))" 1000000
    set_rate atom "$(printf %#x $((threshold << 24 | 0xc0)))" 1000000
    events=$events${events:+,}instructions:u:c=$threshold
done
exits "turns" 0 tally stat --csv --pin 0 -e "$events" -- \
    sh -c 'nops 50; taskset 2 nops 50'
for threshold in 1 12; do
    equal "event $threshold takes turns" estimated "$(status_of instructions:u:c=$threshold)"
    near "event $threshold is scaled once" 1e8 "$(value_of instructions:u:c=$threshold)" 10
done
