# Prints a random output of perf stat, and writes what it holds to expected.json. Set `seed`.

function pick(list,    items) { return items[1 + int(rand() * split(list, items, "~"))] }

# `count` different items of a list.
function choose(list, count, chosen,    items, size, first, i) {
    size = split(list, items, "~")
    first = int(rand() * size)
    for (i = 1; i <= count; i++)
        chosen[i] = items[1 + (first + i) % size]
    return count
}

function decimal(format, number,    text) {
    text = sprintf(format, number)
    sub(/\./, point, text)
    return text
}

function grouped(text,    whole, rest) {
    whole = text
    sub(/[.,].*/, "", whole)
    for (rest = substr(text, length(whole) + 1); length(whole) > 3; whole = substr(whole, 1, length(whole) - 3))
        rest = group substr(whole, length(whole) - 2) rest
    return whole rest
}

function text_line(time, place, count, unit, event, cgroup, percent,    start, line) {
    start = time ? sprintf("%16s ", time) : ""
    if (kind == "thread")
        start = start sprintf("%16s-%-7d ", place, tid)
    else if (place != "")
        start = start (kind == "cpu" ? sprintf("%-6s ", place) : sprintf("%-18s %4d ", place, 2))
    line = start sprintf(old ? "%18s %-6s %-25s" : "%18s %-6s %-32s", grouped(count), unit, event)
    if (cgroup != "")
        line = line sprintf(old ? " %s" : " %-16s", cgroup)
    if (rand() < 0.5)
        line = line " # " decimal("%8.3f", rand() * 5000) " M/sec"
    if (line ~ /M\/sec$/ && rand() < 0.3)
        line = line "\n" start sprintf("%49s # ", "") decimal("%7.2f", 0.5) " stalled cycles per insn"
    print line (percent < 100 ? "  (" decimal("%.2f", percent) "%)" : "")
}

function field_line(time, place, count, unit, event, cgroup, percent,    start) {
    start = time ? sprintf(old ? "%16s" : "%s", time) form : ""
    if (place != "")
        start = start place (kind == "thread" ? "-" tid : kind == "cpu" ? "" : form 2) form
    print start count form unit form event (cgroup != "" ? form cgroup : "") \
        (noise ? form decimal("%.2f", 1.5) "%" : "") form 1000123 form decimal("%.2f", percent) \
        form pick("1~") form pick("GHz~")
    if (rand() < 0.2)
        print start form form form form "0.5" form "more"
}

function json_line(time, place, count, unit, event, cgroup, percent) {
    printf "{%s", time ? "\"interval\" : " time ", " : ""
    if (place != "")
        printf "\"%s\" : \"%s\", ", kind, kind == "cpu" ? substr(place, 4) : place (kind == "thread" ? "-" tid : "")
    printf "\"counter-value\" : \"%s\", \"unit\" : \"%s\", \"event\" : \"%s\", ", count, unit, event
    if (cgroup != "")
        printf "\"cgroup\" : \"%s\", ", cgroup
    print "\"event-runtime\" : 1000123, \"pcnt-running\" : " decimal("%.2f", percent) "}"
}

function print_block(time, is_summary,    e, p, c, unit, hundredths, count, percent) {
    for (e = 1; e <= event_count; e++) for (p = 1; p <= place_count; p++) for (c = 1; c <= cgroup_count; c++) {
        unit = events[e] == "task-clock" ? "msec" : events[e] == "drm/engine/" ? "ticks" : ""
        hundredths = is_summary ? sums[e, p, c] : int(10 ^ (rand() * 7)) * (unit == "msec" ? 1 : 100)
        if (!is_summary && run == 1) {
            sums[e, p, c] += hundredths
            totals[e] += hundredths
        }
        count = decimal(form == "json" ? "%f" : unit == "msec" ? "%.2f" : "%.0f", hundredths / 100)
        percent = multiplexed ? 50 : 100
        tid = 100 + p
        if (form == "text")
            text_line(time, places[p], count, unit, events[e], cgroups[c], percent)
        else if (form == "json")
            json_line(time, places[p], count, unit, events[e], cgroups[c], percent)
        else
            field_line(time, places[p], count, unit, events[e], cgroups[c], percent)
    }
}

function print_titled(is_summary) {
    if (form == "text")
        print "\n Performance counter stats for 'app 1,5 # \"x\"':\n"
    print_block("", is_summary)
    if (form == "text")
        print "\n " decimal("%17.9f", 1.5) " seconds time elapsed\n"
}

BEGIN {
    srand(seed)
    form = pick("text~text~text~,~,~;~|~json")
    old = rand() < 0.5
    noise = rand() < 0.2
    multiplexed = rand() < 0.3
    group = pick("~,~.~ ~'~\342\200\257")
    point = group == "." || group == " " ? "," : "."
    kind = pick("~~cpu~core~die~socket~node~cache~cluster~thread~thread~thread")
    names["cpu"] = "CPU0~CPU1~CPU127"
    names["core"] = "S0-D0-C0~S0-D1-C0~S1-C4~S0-D-1-C7"
    names["die"] = "S0-D0~S0-D1~S1-D-1"
    names["socket"] = "S0~S1~S12"
    names["node"] = "N0~N1~N2"
    names["cache"] = "S0-D0-L3-ID0~S0-D0-L3-ID16~S0-D0-L2-ID-1"
    names["cluster"] = "S0-D0-CLS0~S0-D0-CLS8~S0-D0-CLS-1"
    names["thread"] = "Web Content~a,b;c|d~#1~# x~5 apples~\"q~\"a\",b~a\\~}~CPU0~S0 2~a-1 5 b~x-1,5,,y~" \
        "(50.00%)~7-8~kworker/u16:2-events_unbound"
    place_count = kind == "" ? 1 : choose(names[kind], 3, places)
    has_cgroups = kind != "thread" && rand() < 0.4
    cgroup_names = "web~1234~4f3a~a b~#1~a # b~c,d;e~pod-1~sys\\x2dfoo.slice~q\"r~50%x~(x)"
    cgroup_count = has_cgroups ? choose(cgroup_names, 2, cgroups) : 1
    event_names = "cycles~task-clock~cpu/event=0x3c,umask=0/u~1st~ev-1~sched:sched_switch~drm/engine/~seconds~r1a8~CPU0"
    event_count = choose(event_names, 3, events)
    intervals = pick("0~0~3") + 0
    runs = pick("1~1~1~2") + 0
    for (run = 1; run <= runs; run++) {
        if (runs > 1 || rand() < 0.5)
            print "# started on Mon Jan  1 00:00:00 2024\n"
        if (intervals && form == "text")
            print "#           time             counts unit events"
        for (i = 1; i <= intervals; i++)
            print_block(sprintf("%.9f", i + 0.000123456))
        if (!intervals || (runs == 1 && rand() < 0.5))
            print_titled(intervals > 0)
    }
    for (e = 1; e <= event_count; e++)
        listed = listed sprintf("%s\"%s\": %.0f", e > 1 ? ", " : "", events[e], totals[e])
    rows = kind != "" || has_cgroups ? place_count * cgroup_count : 0
    printf "{\"totals\": {%s}, \"rows\": %d, \"intervals\": %d, \"runs\": %d}\n", listed, rows, intervals,
        (runs > 1 ? runs : 0) >"expected.json"
}
