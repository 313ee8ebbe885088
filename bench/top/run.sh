# shellcheck shell=bash
# The share of one CPU that tally top takes on a 200x60 terminal, start-up included.

seconds=20
if ! command -v tmux >/dev/null; then
    not_measured "\`top\`" "tmux is missing"
    return
fi

# watch NAME COMMAND...: leaves the command's percentage in the file NAME.
watch() {
    # shellcheck disable=SC2016 # the inner shell expands these
    LC_ALL=C.UTF-8 tmux -u -S socket -f /dev/null new-session -d -x 200 -y 60 bash -c \
        'TIMEFORMAT="%3U %3S %3R"; { time "$@"; } 2>"$0.time"; tmux wait-for -S "$0"' "$@"
}

percent_of() {
    tmux -S socket wait-for "$1"
    tail -n 1 "$1.time" | awk '{ print 100 * ($1 + $2) / $3 }'
}

tmux -S socket -f /dev/null new-session -d sleep 600
trap 'tmux -S socket kill-server' EXIT
watch tally tally top -n $seconds
watch procps top -d 1 -n $seconds
versus "\`top\` for $seconds s, share of one CPU" % "$(percent_of tally)" "procps top" \
    "$(percent_of procps)" "under 0.5%"
