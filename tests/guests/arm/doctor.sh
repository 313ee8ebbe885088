# shellcheck shell=sh
# guest: neoverse-n1
# tally doctor in a bare guest with a real PMU driver.

exits "doctor" 0 tally doctor --csv
contains "the model" "CPU model,yes,neoverse-n1" "$OUT"
contains "the counters" "hardware events,yes" "$OUT"
lacks "a watchdog that uses no counter" watchdog "$OUT"
contains "the fix for user-space reads" "kernel.perf_user_access=1" "$OUT"

exits "nobody's doctor" 0 as_nobody tally doctor --csv
contains "Debian's own level of paranoia" "kernel.perf_event_paranoid=2" "$OUT"

set_kernel perf_user_access 1
exits "--verify" 0 tally doctor --verify --csv
equal "instructions are exact, read both ways" 2 "$(echo "$OUT" | grep -c '^instructions:u,400000,400000,right')"
contains "one of them in user space" "read in user space" "$OUT"
contains "what the PMU lacks" "branches:u,200000,,unavailable" "$OUT"

tally doctor --record -o "$GUEST_TMP/host.txt"
run env TALLY_HOST="$GUEST_TMP/host.txt" tally doctor --csv
contains "the recording names the model" "CPU model,yes,neoverse-n1" "$OUT"
