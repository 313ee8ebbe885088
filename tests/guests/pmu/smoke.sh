# shellcheck shell=sh
# guest: icelake zen4
exits "stat" 0 tally stat --csv -M ipc -- workload loop 10000000
between "the model's IPC" 1.98 2.02 "$(value_of ipc)"
