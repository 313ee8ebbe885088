# shellcheck shell=sh
# What a guest test can call; docs/guests.md lists it. A failed check lets the script go on.

AS_USER=root WATCHDOG=0 SETUP='' # see in_setup

# Verdicts go to a file, so that checks in pipelines and subshells count too.
verdict() {
    set -- "$1" "$2${SETUP:+ [$SETUP]}"
    printf '%s %s\n' "$1" "$(printf %s "$2" | tr '\n' ' ')" >>"$GUEST_VERDICTS"
    printf '%s: %s\n' "$1" "$2" >&2
}

pass() { verdict passed "$1"; }
fail() { verdict failed "$1"; }
skip() { verdict skipped "$1"; }

# equal WHAT EXPECTED ACTUAL
equal() {
    if [ "$2" = "$3" ]; then pass "$1"; else fail "$1: expected '$2', got '$3'"; fi
}

# between WHAT LOW HIGH ACTUAL, for decimal numbers
between() {
    if awk 'BEGIN { exit !(ARGV[3] ~ /^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$/ &&
        ARGV[1] + 0 <= ARGV[3] + 0 && ARGV[3] + 0 <= ARGV[2] + 0) }' "$2" "$3" "$4"; then
        pass "$1"
    else
        fail "$1: expected $2 to $3, got '$4'"
    fi
}

# near WHAT EXPECTED ACTUAL [PERCENT]: within one percent by default. EXPECTED may be a formula.
near() {
    near_bounds=$(awk "BEGIN { x = $2; margin = (x < 0 ? -x : x) * ${4:-1} / 100
        printf \"%.12g %.12g\", x - margin, x + margin }") || near_bounds='1 0'
    between "$1" "${near_bounds% *}" "${near_bounds#* }" "$3"
}

ratio() { awk 'BEGIN { if (ARGV[2] + 0) printf "%.12g\n", ARGV[1] / ARGV[2] }' "$1" "$2"; }

# contains WHAT PART TEXT
contains() {
    case $3 in *"$2"*) pass "$1" ;; *) fail "$1: no '$2' in '$3'" ;; esac
}

# lacks WHAT PART TEXT
lacks() {
    case $3 in *"$2"*) fail "$1: '$2' is in '$3'" ;; *) pass "$1" ;; esac
}

# run COMMAND...: sets STATUS, OUT and ERR.
run() {
    STATUS=0
    (as_user "$@") >"$GUEST_TMP/.out" 2>"$GUEST_TMP/.err" || STATUS=$?
    OUT=$(cat "$GUEST_TMP/.out") ERR=$(cat "$GUEST_TMP/.err")
    printf '$ %s\n' "$*" | cat - "$GUEST_TMP/.out" "$GUEST_TMP/.err" >&2
}

# exits WHAT STATUS COMMAND...: runs the command as `run` does, and checks its status.
exits() {
    exits_what=$1 exits_status=$2
    shift 2
    run "$@"
    equal "$exits_what: exit status" "$exits_status" "$STATUS"
}

# field COLUMN NAME [COLUMN=VALUE...]: a cell of the CSV result that the last `run` printed.
field() {
    printf '%s\n' "$OUT" "$ERR" | awk -f /job/field.awk "$@"
}

value_of() { field value "$@"; }
status_of() { field status "$@"; }

as_nobody() {
    # shellcheck disable=SC2016 # the inner shell expands these
    su -m -s /bin/sh -c 'exec "$0" "$@"' -- nobody "$@"
}

# set_kernel NAME VALUE: writes /proc/sys/kernel/NAME.
set_kernel() {
    echo "$2" >"/proc/sys/kernel/$1"
}

# as_user COMMAND...: runs a program as the user of the current setup.
as_user() {
    if [ "$AS_USER" = root ]; then "$@"; else as_nobody "$@"; fi
}

# in_setup root|nobody 0|1 FUNCTION [ARGUMENT]...: calls FUNCTION with the NMI watchdog off or on.
# It stays root, but `run`, `exits` and `as_user` start programs as that user.
in_setup() (
    AS_USER=$1 WATCHDOG=$2 SETUP="$1, watchdog $2"
    shift 2
    GUEST_TMP=$(mktemp -d "$GUEST_TMP/XXXXXX")
    chmod 1777 "$GUEST_TMP"
    set_kernel perf_event_paranoid 2 # Linux's default: a user counts its own tasks, in user mode
    set_kernel nmi_watchdog "$WATCHDOG"
    "$@"
    set_kernel nmi_watchdog 0
)

# in_each_setup FUNCTION [ARGUMENT]...
in_each_setup() {
    in_setup root 0 "$@"
    in_setup root 1 "$@"
    in_setup nobody 0 "$@"
    in_setup nobody 1 "$@"
}

# set_rate UNIT SELECTOR EVENTS-PER-MILLISECOND: lasts until the script ends.
set_rate() {
    echo "$*" >/proc/pmu
}
