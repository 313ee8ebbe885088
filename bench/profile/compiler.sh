# shellcheck shell=bash
# A workload with deep stacks and no frame pointers: the distribution's g++.
# shellcheck disable=SC2034 # for whoever sources this
compile=(g++ -O2 -c "$SOURCE/bench/profile/words.cc" -o /dev/null)
export DEBUGINFOD_URLS=''

# These give the percentage of cc1plus's samples whose stack has main.
tally_share_of_main() {
    jq '.profile.events[0].functions | def total(name): map(select(.name == name) | .total_samples) | max;
        100 * total("main") / total("cc1plus")' "$1"
}

perf_share_of_main() {
    perf script -i "$1" --comms cc1plus --no-inline --max-stack 4400 -F comm,ip,sym 2>/dev/null |
        awk -v RS= '/ main(\n|$)/ { whole++ } END { print 100 * whole / NR }'
}
