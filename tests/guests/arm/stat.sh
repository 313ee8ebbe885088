# shellcheck shell=sh
# guest: neoverse-n1 with=linux-perf
# tally stat on a real PMU driver whose counters count.

count() { run tally stat --csv "$@"; }

# Where the stack lies changes the C library's start-up by a few instructions.
set_kernel randomize_va_space 0

count -e instructions:u,INST_RETIRED:u -- workload loop 1000000
short=$(value_of instructions:u)
equal "the vendor's name counts the same" "$short" "$(value_of INST_RETIRED:u)"
equal "status" counted "$(status_of instructions:u)"
count -e instructions:u,INST_RETIRED:u -- workload loop 3000000
equal "two million more rounds of two" $((short + 4000000)) "$(value_of instructions:u)"
equal "and by the vendor's name" $((short + 4000000)) "$(value_of INST_RETIRED:u)"

# perf adds to its command's environment, which changes the C library's start-up.
run perf stat -x, -e instructions:u -- env -i /job/programs/workload loop 1000000
theirs=${ERR%%,*}
count -e instructions:u -- env -i /job/programs/workload loop 1000000
between "perf agrees" $((theirs - 2000)) $((theirs + 2000)) "$(value_of instructions:u)"

count -e instructions:u -- workload loop 1000000 2 1
between "threads and children" 8000000 8050000 "$(value_of instructions:u)"
count -r 3 -e instructions:u -- workload loop 1000000
equal "repeats" "$short" "$(value_of instructions:u)"
count -I 2 -e instructions:u -- workload loop 9000000
equal "intervals add up" $((short + 16000000)) \
    "$(value_of instructions:u 'time=*' | awk '{ sum += $1 } END { print sum }')"
count -a -e instructions:u -- workload loop 1000000
between "a whole CPU" 2000000 2200000 "$(value_of instructions:u)"

count -- workload loop 1000000
between "the default summary's IPC" 0.99 1.01 "$(value_of ipc)"
count -e instructions:u,L1D_CACHE_REFILL,r03,r1234,r40 -- true
equal "an event that the PMU lacks" unavailable "$(status_of L1D_CACHE_REFILL)"
equal "and by its code" unavailable "$(status_of r03)"
equal "a code that neither sysfs nor the model has" unavailable "$(status_of r1234)"
equal "and one that the model has" counted "$(status_of r40)"
exits "nothing to count" 125 tally stat -e L1D_CACHE_REFILL -- true

# This kernel's watchdog is on, and uses no counter.
count -e cycles,cycles:u,cycles:k,instructions,instructions:u,instructions:k,r08:u -- workload loop 1000000
equal "all seven counters at once" "$short counted" "$(value_of r08:u) $(status_of cycles)"

count -M a=cycles+r40+r41+r42+r43+r44+r45,b=cycles+r50+r51+r52+r53+r56+r57 -- sleep 0.1
between "an event in every slice is nearly always on" 0.9 1 "$(field coverage cycles | grep . || echo 1)"

count -a -- sleep 1
lacks "an idle CPU is not called busy" cpus_used "$ERR"

# Eight different events for six counters and the cycle counter.
many=instructions:u,instructions:k,instructions,cycles:u,cycles:k,cycles,r08:uk,r11:uk
count --exact -e $many -- workload loop 1000000
equal "--exact" "$short counted counted" \
    "$(value_of instructions:u) $(status_of instructions:u) $(status_of r11:uk)"

# The driver accepts this group, and never runs it while another program pins five counters.
pinned=r08:uD,r08:kD,r08:D,r11:uD,r11:kD,r11:D
run tally stat -a -e $pinned -o /dev/null -- \
    tally stat --csv --exact -e instructions:u,instructions:k,instructions -- workload loop 1000000
equal "a starved group is split" "$short" "$(value_of instructions:u)"
contains "and it says why" "never ran it" "$ERR"

exits "nobody, shut out" 125 as_nobody tally stat -e instructions -- true
contains "the smallest fix" kernel.perf_event_paranoid= "$ERR"
set_kernel perf_event_paranoid 2
run as_nobody tally stat --csv -e instructions,context-switches -- workload naps 20
equal "nobody gets user mode" counted "$(status_of instructions:u)"
between "nobody's context switches" 20 25 "$(value_of context-switches)"

mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing
count -e syscalls:sys_enter_clock_nanosleep -- workload naps 7 1
equal "a tracepoint" 14 "$(value_of syscalls:sys_enter_clock_nanosleep)"

full=$GUEST_TMP/full
mkdir "$full"
mount -t tmpfs -o size=4k none "$full"
echo old >"$full/r.json"
exits "a full disk" 125 tally stat -o "$full/r.json" -- true
equal "keeps the old file alone" "r.json old" "$(ls -A "$full") $(cat "$full/r.json")"
contains "and shows the result" '"counts"' "$ERR"
umount "$full"

set_kernel randomize_va_space 2
