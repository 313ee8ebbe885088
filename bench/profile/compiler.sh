# shellcheck shell=bash
# A workload with deep stacks and no frame pointers: the distribution's g++.
# shellcheck disable=SC2034 # for whoever sources this
compile=(g++ -O2 -c "$SOURCE/bench/profile/words.cc" -o /dev/null)
export DEBUGINFOD_URLS=''

# These give the percentage of all samples whose stack has the compiler's main.
tally_share_of_main() {
    awk -F, '$1 == "samples" { all = $5 } $1 == "total" && $3 == "main" && $4 == "cc1plus" { whole = $7 }
        END { print 100 * whole / all }' "$1"
}

perf_share_of_main() {
    perf script -i "$1" --no-inline --max-stack 4400 -F comm,ip,sym 2>/dev/null |
        awk -v RS= '/^cc1plus/ && / main(\n|$)/ { whole++ } END { print 100 * whole / NR }'
}
