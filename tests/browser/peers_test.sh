# shellcheck shell=bash
# Profiles beside perf's, and in Google's pprof.

test_pprof_reads_the_profile() {
    tally profile -e page-faults --every 25 --stack 1 --lines --no-inline --pprof faults.pb.gz -o result.json \
        -- quarters faults 8000
    pprof() { HOME=$PWD GOTOOLCHAIN=local go tool pprof -symbolize=none "$@" faults.pb.gz; }
    pprof -top -sample_index=samples >top
    expect_equal "$(awk '$NF == "heavy_part" { print $1 }' top)" \
        "$(jq '.profile.events[0].functions[0].self_samples' result.json)"
    pprof -top >top
    expect_between "$(awk '$NF == "heavy_part" { print $1 }' top)" 5900 6100
    pprof -list heavy_part >source
    grep -qE '[0-9]+ +[0-9]+ +[0-9]+: +memory\[offset\] = 1;' source || fail "$(cat source)"
}

test_stacks_of_gcc_reach_main_as_often_as_perfs() {
    . "$SOURCE/bench/profile/compiler.sh"
    tally profile --every 2ms -o functions.csv -- "${compile[@]}"
    perf record -q -N -o perf.data -e cpu-clock -c 2000000 --call-graph dwarf,32768 -- "${compile[@]}"
    local ours theirs
    ours=$(tally_share_of_main functions.csv)
    theirs=$(perf_share_of_main perf.data)
    echo "stacks that reach main: Tally $ours%, perf $theirs%"
    # The two runs take different samples.
    expect_between "$ours" "$theirs - 2" 100
    expect_between "$ours" 90 100
}
