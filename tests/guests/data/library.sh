# shellcheck shell=sh
# What the guest tests of the library share.

# said NAME [COLUMN]: from the output of `counting`.
said() { echo "$OUT" | awk -v name="$1" -v column="${2:-2}" '$1 == name { print $column }'; }

# in_regions ARGUMENT...: `tally stat --regions` on CPU 0. It keeps only the counts and metrics,
# since reading CSV is slow here.
in_regions() {
    run taskset 1 tally stat --regions --csv "$@"
    OUT=$(printf '%s\n' "$ERR" | grep -E '^(kind|count|metric),') ERR=
}

# region REGION NAME [COLUMN]
region() {
    OUT=$(printf '%s\n' "$OUT" | grep -F -e kind, -e ",$1,,") field "${3:-value}" "$2" "region=$1"
}
