# shellcheck shell=sh
# What the guest tests of the library share. They start few programs, since that is slow here.

# said NAME [COLUMN]: the second or third word of that line of `counting`.
said() {
    while read -r name second third _; do
        [ "$name" = "$1" ] || continue
        if [ "${2:-2}" = 2 ]; then echo "$second"; else echo "$third"; fi
    done <"$GUEST_TMP/.out"
}

# in_regions ARGUMENT...: `tally stat --regions` on CPU 0.
in_regions() {
    run taskset 1 tally stat --regions --csv "$@"
    grep -E '^(count|metric),' "$GUEST_TMP/.err" >"$GUEST_TMP/rows" || :
}

# region REGION NAME [status]: a value of the last in_regions, or its status.
region() {
    while IFS=, read -r _ name value _ status rest; do
        case $name,$rest in "$2",*,"$1",,*) ;; *) continue ;; esac
        if [ $# = 2 ]; then echo "$value"; else echo "$status"; fi
        return
    done <"$GUEST_TMP/rows"
}

# near_with_turn WHAT INSTRUCTIONS ACTUAL: two CPUs share the model's clock, so that one also counts
# while the other has a turn of 250 us. That adds to counts, but keeps their ratios.
near_with_turn() {
    between "$1" $(($2 * 99 / 100)) $(($2 * 103 / 100 + 250000)) "$3"
}
