# shellcheck shell=bash
# Names to encodings, and the start-up before the first, beside libpfm4.

ours() { "$BUILD/bench/catalog_bench" tally "$BUILD/libtally.so" "$@"; }
theirs() { "$BUILD/bench/catalog_bench" libpfm libpfm.so.4 "$@"; }

# median COLUMN COMMAND...: over fresh processes.
median() { for _ in {1..21}; do "${@:2}"; done | cut -d' ' -f"$1" | sort -n | sed -n 11p; }

name=L2_RQSTS.MISS
versus "Load the library, open Cascade Lake and encode a name" us \
    "($(median 1 ours cascadelakex 1 $name) / 1000)" libpfm4 "($(median 1 theirs clx 1 $name) / 1000)" 5x

# compare WORK COLUMN SUFFIX TARGET: on every name of Skylake that both libraries take.
compare() {
    local names
    mapfile -t names < <(tally list --cpu skylake --names events | sed -n "/^[A-Z0-9_.]*$/s/$/$3/p")
    mapfile -t names < <(ours skylake 0 "${names[@]}")
    mapfile -t names < <(theirs skl 0 "${names[@]}")
    versus "$1, ${#names[@]} names" ns "$(median "$2" ours skylake 10 "${names[@]}")" \
        libpfm4 "$(median "$2" theirs skl 10 "${names[@]}")" "$4"
}

compare "Name to encoding" 3 '' 20x
compare "The same with \`:u:c=2\`" 3 :u:c=2 ''
compare "The same on a name's first use" 2 '' ''
