# shellcheck shell=sh
# guest: haswell sapphirerapids zen4 with=linux-perf timeout=300
# Precise sampling: who gets it, what it costs in samples, and stacks despite skid.
cd "$GUEST_TMP" || exit
# Emulated interrupts are slow, and would make the kernel lower its highest rate of samples.
set_kernel perf_event_max_sample_rate 100000
set_kernel perf_cpu_time_max_percent 0

precisions() { grep -o '"precision": [0-9]' "$1" | cut -d ' ' -f 2 | tr -d '\n'; }

precise=cycles:upp
case $GUEST_MODEL in
zen*) alone=0 shared=000 precise=cycles:pp ;; # IBS cannot leave out the kernel
*) alone=3 shared=222 ;;
esac
three=cycles:u,instructions:u,branches:u

run tally profile -e cycles:u -o alone.json -- true
equal "the default for one event" $alone "$(precisions alone.json)"
run tally profile -e $precise -o asked.json -- true
equal "the modifier is obeyed" 2 "$(precisions asked.json)"

beside_perf() {
    cd "$GUEST_TMP" || exit
    work='taskset 1 quarters loops 15000000'
    # shellcheck disable=SC2086 # a command and its words
    run tally profile -e $three --every 60000 --stack 1 -o three.json -- $work
    equal "the default for three" $shared "$(precisions three.json)"
    # shellcheck disable=SC2086
    run perf record -q -N --no-bpf-event -o perf.data -e $three -c 60000 -- $work
    perf script -f -i perf.data -F event >events
    run tally report three.json --csv
    for event in cycles instructions branches; do
        ours=$(echo "$OUT" | awk -F, -v name=$event:u '$1 == "samples" && $2 == name { print $5 }')
        between "samples of $event over perf's" 0.9 1.5 "$(ratio "$ours" "$(grep -c $event events)")"
    done
}
in_setup nobody 1 beside_perf

# More events than counters, all at the rate of the instructions.
events=''
for threshold in $(seq 12); do
    set_rate core "$(printf %#x $((threshold << 24 | 0xc0)))" 1000000
    events=$events${events:+,}instructions:u:c=$threshold
done
run tally profile -e "$events" --every 500000 --stack 1 --csv --folded turns.folded -- \
    quarters loops 15000000
contains "multiplexing" estimated "$(echo "$ERR" | grep ^count,)"
near "weights allow for the time without a counter" "12 * 45000000" \
    "$(awk '{ sum += $NF } END { print sum }' turns.folded)" 10

# share PATTERN: the percentage of the samples in the two chains whose stack matches.
share() {
    pattern=$1 awk '/(left|right)_/ { all += $NF; if ($0 ~ ENVIRON["pattern"]) some += $NF }
        END { print 100 * some / all }' stacks.folded
}

# The interrupt comes some 700 instructions after the event.
for steps in 20 150; do
    run tally profile -e $precise --every 30000 --stack 4 --top 4 -o stacks.folded -- \
        chains $((2000000 / steps)) $steps
    possible='(;main|;\[callers unknown\]);(left_outer(;left_inner)?|right_outer(;right_inner)?)[ ;]'
    equal "$steps steps: impossible callers" '' \
        "$(grep -E '(left|right)_' stacks.folded | grep -vE "$possible|unknown\];(left|right)_inner[ ;]")"
    equal "$steps steps: stacks with both chains" '' "$(grep left_ stacks.folded | grep right_)"
    between "$steps steps: the left chain's share" 60 87 "$(share left_)"
    between "$steps steps: whole stacks" 90 100 "$(share ';main;')"
done
set_kernel perf_cpu_time_max_percent 25
