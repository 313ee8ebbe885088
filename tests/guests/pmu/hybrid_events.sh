# shellcheck shell=sh
# guest: alderlake lunarlake
# Events that only one core type has. CPU 0 is a P-core, and CPU 1 an E-core.

work='workload loop 5000000'
both="taskset 1 $work; taskset 2 $work"
set_rate core 0xe124 50000 # Linux's choice for L1-dcache-load-misses

one_type() {
    run tally stat --csv --all-user -e L1-dcache-load-misses,cpu_core/instructions/,instructions -- sh -c "$both"
    equal "a name that the E-core lacks" counted "$(status_of 'L1-dcache-load-misses:u')"
    near "its rate on the P-core" 0.05 \
        "$(ratio "$(value_of 'L1-dcache-load-misses:u')" "$(value_of 'cpu_core/instructions/:u')")"

    run tally stat -e L1-dcache-load-misses,slots -- sh -c "$both"
    equal "what is covered is said once" 1 "$(echo "$ERR" | grep -c cpu_core)"

    run tally stat --csv --all-user -e cpu_atom/instructions/,slots --pin 0 -- true
    equal "no time on a named type is a true 0" '0 counted' \
        "$(value_of 'cpu_atom/instructions/:u') $(status_of 'cpu_atom/instructions/:u')"
    run tally stat --csv --all-user -e instructions,slots --pin 1 -- true
    equal "a plain name that saw none of the work" unavailable "$(status_of 'slots:u')"

    run tally stat --csv --all-user -e faults -M 'rate=L1\-dcache\-load\-misses/instructions' -- sh -c "$both"
    equal "one type's count over both types'" unavailable "$(status_of rate)"
    contains "and the fix" cpu_core/instructions/ "$(field reason rate)"
}
in_each_setup one_type

run tally stat --csv -e msr/tsc/,msr/tsc,cpu=cpu_core/,msr/tsc,cpu=1/ -- sh -c "$both"
near "cpu= splits a task's count" "$(value_of msr/tsc/)" \
    $(($(value_of msr/tsc,cpu=cpu_core/) + $(value_of msr/tsc,cpu=1/)))

echo 0 >/sys/devices/system/cpu/cpu1/online
exits "with the E-cores offline" 0 tally stat --csv -e instructions,cpu_atom/event=0xc0/ -- true
equal "the P-cores count" counted "$(status_of instructions)"
contains "the others say why not" "no cpu_atom CPU online" "$(field reason cpu_atom/event=0xc0/)"
