# shellcheck shell=sh
# guest: neoverse-n1
# The guest has a PMU, and lib.sh works in it.

equal "model" neoverse-n1 "$GUEST_MODEL"
contains "PMU driver" armv8_pmuv3 "$(ls /sys/bus/event_source/devices)"
equal "instructions event" event=0x0008 "$(cat /sys/bus/event_source/devices/armv8*/events/inst_retired)"
equal "paranoia as at boot" 3 "$(cat /proc/sys/kernel/perf_event_paranoid)"
equal "user access as at boot" 0 "$(cat /proc/sys/kernel/perf_user_access)"

equal "nobody" 65534 "$(as_nobody id -u)"
exits "nobody's status" 7 as_nobody sh -c 'echo "two words"; exit 7'
equal "nobody's output" "two words" "$OUT"

run cat data/result.csv
equal "total" 100 "$(value_of instructions:u)"
equal "one CPU" 70 "$(value_of instructions:u cpu=0)"
equal "every CPU" "70 30" "$(value_of instructions:u 'cpu=*' | xargs)"
equal "quoted name" unavailable "$(status_of 'cpu/event=0x24,name="miss"/')"
equal "missing row" "(no row cycles)" "$(value_of cycles)"
between "metric" 0.4 0.6 "$(value_of ipc)"
