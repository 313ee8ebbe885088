# shellcheck shell=bash
# What compare's marks and gates make of each kind of number, from saved results.

# runs FILE ROW [FILTER]: a result of three runs alike. In ROW, c(NAME; VALUE) is a count.
runs() {
    jq -n "def c(\$event; \$value): {\$event, \$value, status: \"counted\", unit: \"\"};
        ({seconds: 1, counts: [], metrics: []} + $2) as \$row
        | \$row + {format: 1, runs: [range(3) | \$row + {run: (. + 1)}]} | ${3:-.}" >"$1"
}

mark_of() { jq -r --arg name "$1" '.candidates[0].figures[] | select(.name == $name).mark' out; }

test_single_simulated_runs_have_no_interval_but_can_be_gated() {
    for pair in a=1000000 b=1030000; do
        jq -n "{format: 1, counts: [{event: \"instructions\", status: \"simulated\", value: ${pair#*=}}]}" >"${pair%=*}.json"
    done
    expect_exit 1 tally compare --json --fail-over instructions=2 a.json b.json
    expect_json out '.candidates[0].figures[0] | .change == 3 and .low == null and .mark == null'
    expect_exit 0 tally compare --fail-over instructions=4 a.json b.json
    expect_text out 'spread is unknown'
    expect_exit 0 tally compare --fail-over instructions=0 b.json a.json
}

test_means_with_a_spread_stand_for_their_runs() {
    for pair in a=1 b=1.5; do
        jq -n "{format: 1, seconds: ${pair#*=}, seconds_spread: {samples: 10, mean: ${pair#*=}, stddev: 0.004},
            counts: [{event: \"cycles\", status: \"counted\", value: 1000}]}" >"${pair%=*}.json"
    done
    expect_exit 1 tally compare --json --fail-over wall-time=2 a.json b.json
    expect_json out '.candidates[0].figures[0] | .baseline.samples == 10 and .low > 49 and .high < 51'
    expect_exit 0 tally compare --fail-over wall-time=2 a.json a.json
}

test_perfs_milliseconds_are_compared_with_nanoseconds() {
    runs perf.json '{counts: [c("task-clock"; 40.5) + {unit: "msec"}]}'
    runs own.json '{counts: [c("task-clock"; 81000000) + {unit: "ns"}]}'
    expect_exit 1 tally compare --json --fail-over task-clock=5 perf.json own.json
    expect_json out '.candidates[0].figures[] | select(.name == "task-clock").change == 100'
}

test_regions_keep_their_case() {
    # shellcheck disable=SC2016 # jq expands them
    local regions='.runs[] |= (.run as $run | .regions = [$sizes | to_entries[]
        | {$run, region: .key, calls: 1, counts: [c("page-faults"; .value)]}])'
    runs a.json '{}' "{read: 1000, READ: 1000} as \$sizes | $regions"
    runs b.json '{}' "{read: 1300, READ: 700} as \$sizes | $regions"
    expect_exit 1 tally compare --fail-over PAGE-FAULTS@read=20 a.json b.json
    expect_exit 0 tally compare --fail-over page-faults@READ=20 a.json b.json
    expect_exit 125 tally compare --fail-over page-faults@Read=20 a.json b.json
}

test_a_few_events_are_not_better() {
    runs a.json '{counts: [c("cs"; 2), c("page-faults"; 200)]}'
    runs b.json '{counts: [c("cs"; 1), c("page-faults"; 100)]}'
    expect_exit 0 tally compare --json a.json b.json
    expect_equal "$(mark_of cs) $(mark_of page-faults)" 'null better'
}

# rate_mark MISSES BRANCHES MISSES BRANCHES
rate_mark() {
    runs a.json "{counts: [c(\"branch-misses\"; $1), c(\"branches\"; $2)]}"
    runs b.json "{counts: [c(\"branch-misses\"; $3), c(\"branches\"; $4)]}"
    for side in a b; do tally report -M branch_miss_rate -o $side.rate.json $side.json; done
    expect_exit 0 tally compare --json a.rate.json b.rate.json
    mark_of branch_miss_rate
}

test_a_ratio_is_better_only_for_less_work() {
    expect_equal "$(rate_mark 1000 10000 500 10000)" better
    expect_equal "$(rate_mark 1000 10000 1000 20000)" different
    expect_equal "$(rate_mark 1000 10000 1200 20000)" different
    expect_equal "$(rate_mark 1000 20000 1000 10000)" different
    expect_equal "$(rate_mark 1000 10000 2000 10000)" worse
    expect_equal "$(rate_mark 2 10000 1 10000)" different
}

test_no_gate_passes_on_work_that_was_missed() {
    local gate=(tally compare --json --fail-over page-faults=20)
    runs a.json '{counts: [c("page-faults"; 1000)]}'
    runs b.json '{counts: [c("page-faults"; 500)]}'
    expect_exit 0 "${gate[@]}" a.json b.json
    # Of one run alone: missed, hidden as the first release saved it, and lost.
    for change in '{status: "estimated"}' '{status: "estimated", coverage: 0.3}' '{status: "unavailable", value: null}'; do
        jq ".runs[1].counts[0] += $change" b.json >part.json
        tally report -o part.csv part.json
        for file in part.json part.csv; do
            expect_exit 125 "${gate[@]}" a.json $file
            expect_json out '.verdict == "undecided"'
            expect_exit 125 "${gate[@]}" $file a.json
        done
    done
    jq '.runs[].counts[0] += {status: "estimated", coverage: 0.5, low: 490, high: 510}' b.json >sliced.json
    expect_exit 0 "${gate[@]}" a.json sliced.json
}

test_a_regions_calls_and_time_miss_what_its_counts_do() {
    runs a.json '{}' '.runs[] |= (.regions = [{run, region: "solve", calls: 5, seconds: 1, counts: [c("cs"; 9)]}])'
    jq '.runs[0].regions[0].counts[0].status = "estimated"' a.json >b.json
    for figure in calls wall-time cs; do
        expect_exit 0 tally compare --fail-over $figure@solve=5 a.json a.json
        expect_exit 125 tally compare --fail-over $figure@solve=5 a.json b.json
        expect_text out 'could not be measured'
    done
}

test_an_unfinished_command_passes_no_gate() {
    runs a.json '{counts: [c("cs"; 9)]}'
    jq '.unfinished = true' a.json >b.json
    expect_exit 0 tally compare --fail-over wall-time=5 a.json a.json
    expect_exit 125 tally compare --fail-over wall-time=5 a.json b.json
}
