# shellcheck shell=sh
# guest: icelake zen4
counts() {
    exits "stat" 0 tally stat --csv -M ipc -- workload loop 1000000
    near "the model's IPC" 2 "$(value_of ipc)"
    run id -un
    equal "the user" "$AS_USER" "$OUT"
    equal "the watchdog" "$WATCHDOG" "$(cat /proc/sys/kernel/nmi_watchdog)"
}
in_each_setup counts
