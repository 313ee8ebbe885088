# shellcheck shell=bash
# What tally stat itself costs, beside perf stat.

# cpu_milliseconds RUNS COMMAND...: the mean user and system time of each command, on one line.
cpu_milliseconds() {
    hyperfine --shell=none --warmup 1 --runs "$1" --export-json times.json "${@:2}" >/dev/null 2>&1
    jq -r '[.results[] | (.user + .system) * 1000] | join(" ")' times.json
}

# peak_megabytes COMMAND
peak_megabytes() {
    local words
    read -ra words <<<"$1"
    command time -f %M -o peak "${words[@]}" 2>/dev/null
    calculate "$(<peak) / 1024"
}

peer=$(perf --version | sed 's/ version//' | cut -d. -f1-2)
events=task-clock,page-faults,context-switches

short="stat -e $events -- true"
read -r ours theirs < <(cpu_milliseconds 300 "tally $short" "perf $short")
versus "\`stat\` of \`true\`, CPU" ms "$ours" "$peer" "$theirs" 4x
versus "\`stat\` of \`true\`, memory" MiB "$(peak_megabytes "tally $short")" \
    "$peer" "$(peak_megabytes "perf $short")" 4x

work="\`stat -a -A -I 10\`, 300 ticks, CPU"
ticking="stat -a -A -I 10 -e $events -- sleep 3"
if tally stat -a -e cpu-clock -- true 2>/dev/null; then
    read -r ours theirs < <(cpu_milliseconds 3 "tally $ticking" "perf $ticking")
    versus "$work" ms "$ours" "$peer" "$theirs" 2x
else
    not_measured "$work" "this user may not count whole CPUs"
fi
