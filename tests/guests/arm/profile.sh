# shellcheck shell=sh
# guest: neoverse-n1
# Sampling on overflow of a real PMU driver's cycle counter.

# cell KIND FUNCTION: the value in the CSV that the last `run` printed.
cell() {
    echo "$ERR" | awk -F, -v kind="$1" -v name="${2-}" '$1 == kind && $3 == name { print $5; exit }'
}

exits "every N cycles" 0 tally profile --csv -e cycles:u --every 100003 -- quarters loops 8000000
between "samples" 150 330 "$(cell samples)"
between "the heavy part" 73 77 "$(cell self heavy_part)"
between "the light part" 23 27 "$(cell self light_part)"
between "stacks that reach main" 98 100 "$(cell total main)"
equal "lost" 0 "$(cell lost)"

exits "cycles, by time" 0 tally profile --csv -e cycles --every 1ms -- quarters loops 60000000
between "the heavy part, by weight" 67 83 "$(cell total heavy_part)"

exits "a metric" 0 tally profile --csv -M 'twice=2*cycles:u' --every 100003 -- quarters loops 1600000
between "the metric of a function" 4000000 11000000 "$(cell metric heavy_part)"

exits "an event that the PMU lacks" 125 tally profile -e branch-misses -- true
contains "the refusal" "cannot sample branch-misses" "$ERR"

exits "precision, which the driver takes but does not give" 125 tally profile -e cycles:pp -- true
contains "its refusal" "leave out :p" "$ERR"
run tally profile --json -e cycles -- true
contains "the default precision" '"precision": 0' "$ERR"

set_kernel perf_event_paranoid 2
exits "an ordinary user" 0 as_nobody tally profile --csv -e cycles --every 100003 -- quarters loops 1600000
contains "the narrowed name" "self,cycles:u,heavy_part" "$ERR"

set_kernel perf_event_max_sample_rate 1000
exits "too many interrupts" 0 tally profile --csv -e cycles --every 50000 -- quarters loops 16000000
between "throttling" 1 1000 "$(cell throttled)"
contains "the note on throttling" "paused the sampling" "$ERR"
exits "a rate above the limit" 125 tally profile -e cycles --every 100us -- true
contains "the limit" perf_event_max_sample_rate "$ERR"
