# shellcheck shell=sh
# guest: haswell smt=2
# Two threads of a core: counts that cover both, and the counters that Linux's HT erratum takes.

exits "one thread" 0 tally stat --csv --pin 0 -M issue_active_share -- nops 20
near "the core issues in 80% of its cycles" 80 "$(value_of issue_active_share)"

taskset 1 nops 100000 &
renice -n 19 -p $!
taskset 2 nops 100000 &
renice -n 19 -p $!
exits "both threads" 0 tally stat -a -A -o "$GUEST_TMP/r.json" \
    -M 'issue_active_share,once=UOPS_ISSUED.ANY:any=1:cmask=1/cycles' -- sleep 0.1
run tally report --csv "$GUEST_TMP/r.json"
for row in cpu= cpu=0 cpu=1; do
    near "so it does for $row" 80 "$(value_of issue_active_share $row)" 3
done
near "a user's formula counts the core once" 0.4 "$(value_of once)" 3

denied() {
    exits "a user" 0 tally stat --csv -e instructions,power/energy-pkg/,UOPS_ISSUED.ANY:any=1 -- true
    equal "counts user mode" counted "$(status_of instructions:u)"
    for event in power/energy-pkg/ UOPS_ISSUED.ANY:any=1; do
        contains "$event is denied, and not narrowed" paranoid=0 "$(field reason $event)"
    done
}
in_setup nobody 0 denied

exits "pinned events" 0 tally stat --csv -e branches:D,branch-misses:D -- workload loop 1000000
near "both count" "$(value_of branches:D) / 50" "$(value_of branch-misses:D)"

# While each sibling counts an event that can leak, Linux gives each two counters.
loads=MEM_UOPS_RETIRED.ALL_LOADS misses=MEM_LOAD_UOPS_RETIRED.L1_MISS
exits "leaking events" 0 tally stat --csv -a -A \
    -e $loads,$misses,MEM_UOPS_RETIRED.ALL_STORES,instructions -- sleep 0.1
for cpu in 0 1; do
    equal "CPU $cpu takes turns" estimated "$(status_of $loads cpu=$cpu)"
    near "CPU $cpu's loads" "$(value_of instructions cpu=$cpu) * 0.3" "$(value_of $loads cpu=$cpu)" 5
done
