# shellcheck shell=bash
# tally profile beside perf record and perf report.
# shellcheck source=bench/profile/compiler.sh
. "$SOURCE/bench/profile/compiler.sh"
perf_name="perf $(perf --version | grep -oE '[0-9]+\.[0-9]+' | head -n 1)"

# median_milliseconds COMMAND...
median_milliseconds() {
    local start
    for _ in {1..11}; do
        start=$EPOCHREALTIME
        "$@" &>/dev/null
        calculate "1000 * ($EPOCHREALTIME - $start)"
        echo
    done | sort -n | sed -n 6p
}

# own_seconds COMMAND...: the CPU time of the command's threads, without what it launches.
own_seconds() {
    "$BUILD/bench/own_cpu" "$@" >printed 2>/dev/null && tail -n 1 printed
}

# Without --no-bpf-event, perf record waits a second for a side thread to end.
record=(perf record -q --no-buildid-cache --no-bpf-event -o perf.data -e cpu-clock)
report=(perf report -i perf.data --stdio --no-inline --call-graph none)
perf_on_true() { "${record[@]}" -c 10000000 -- true && "${report[@]}"; }

versus "Profile of \`true\`, report included" ms "$(median_milliseconds tally profile -- true)" \
    "$perf_name record and report" "$(median_milliseconds perf_on_true)" 10x

# Each side keeps every stack in a file, and lists each function's self and total share.
ours=$(own_seconds tally profile --every 100us -o functions.csv --pprof stacks.pb.gz -- "${compile[@]}")
recording=$(own_seconds "${record[@]}" -c 100000 --call-graph dwarf -- "${compile[@]}")
reporting=$(own_seconds "${report[@]}")
megabytes() { calculate "$(cat "$@" | wc -c) / 1e6"; }
versus "Profile of g++ at 10 kHz with full stacks, its own CPU" s "$ours" \
    "$perf_name DWARF record and report" "($recording + $reporting)" 10x
versus "The same, on disk (CSV and pprof)" MB "$(megabytes functions.csv stacks.pb.gz)" \
    "$perf_name" "$(megabytes perf.data)" 20x
row "The same, stacks that reach \`main\`" "$(calculate "$(tally_share_of_main functions.csv)")%" \
    "$perf_name: $(calculate "$(perf_share_of_main perf.data)")%" '' 'as many'
