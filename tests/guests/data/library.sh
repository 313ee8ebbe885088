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
