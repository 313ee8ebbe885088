# shellcheck shell=sh
# guest: corei7_haswell_4770
# tally doctor where the driver is real, and the counters never move.

exits "--verify finds them out" 1 tally doctor --verify
contains "the model" "haswell" "$OUT"
contains "the counters" "4 general and 3 fixed" "$OUT"
contains "their fault" "stay at 0" "$OUT"

# RDPMC faults here on a fixed counter, and gives 0 on the others. The library must not be fooled.
for events in instructions:u L2_RQSTS.MISS; do
    exits "$events in a program" 0 env EVENTS=$events counting agrees 1
    contains "$events is read through the kernel" "user-space 0" "$OUT"
    contains "$events does not jump" "total 0" "$OUT"
done
