# shellcheck shell=sh
# guest: neoverse-n1 timeout=600
# A 95% interval holds the count of a pinned twin, on work that moves between user and kernel mode.

# The second slice sees only the kernel.
events='instructions:uD,{instructions:u,cycles:u,r08:u,r11:u},{instructions:k,cycles:k,r08:k,r11:k}'

# check WHAT RUNS FEWEST WORKLOAD-ARGUMENT...
check() {
    what=$1 runs=$2 fewest=$3
    shift 3
    tally stat --csv -r "$runs" -e "$events" -o "$GUEST_TMP/runs.csv" -- workload "$@"
    # Column 10 is the run. A run without an interval has a width of 0, and is a miss.
    awk -F, '$10 == "" { next }
        $2 == "instructions:uD" { truth = $3 }
        $2 == "instructions:u" { print ($7 <= truth && truth <= $8), 100 * ($8 - $7) / truth }' \
        "$GUEST_TMP/runs.csv" >"$GUEST_TMP/intervals"
    held=$(grep -c '^1' "$GUEST_TMP/intervals")
    width=$(cut -d' ' -f2 "$GUEST_TMP/intervals" | sort -n | sed -n "$((runs / 2))p")
    between "$what: held in $held of $runs, median width $width% of the count" "$fewest" "$runs" "$held"
}

check "phases of random length" 100 90 phases 30 1000 1000 7
check "in step with the kernel's rotation" 20 17 phases 8 4000 4000
check "one short burst" 20 17 burst 60000 30000 1000
