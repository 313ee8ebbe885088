# Checks results against vendor-formulas.awk. The arguments are /proc/pmu and a CSV result for each
# group. Prints "pass GROUP" or "fail GROUP: WHY" for each.
# Variables: model, user; allowed, the event codes that a hypervisor lets count; and lengths, which
# gives ARGUMENT=INSTRUCTIONS for the workload in user mode.

function fault(text) { faults = faults "; " text }
function abs(number) { return number < 0 ? -number : number }

# Describing a core type. Whatever uses a filtered or forbidden event inherits the reason.

function on(name) { types[type = name]; prefix = name == "atom" ? "cpu_atom/" : "" }

function r(selector) {
    if (allowed != "" && !index(allowed, substr("0" selector, length(selector))))
        blocked = "hypervisor"
    else if (!rate[type, selector])
        fault("the model has no rate for " type " " selector)
    return rate[type, selector]
}

function any(selector) {
    if (user != "root")
        blocked = "perf_event_paranoid"
    return r(selector)
}

function count(name, value) { per_ms[type, name] = value; why[type, name] = blocked; blocked = "" }
function inherit(name) { if (why[type, name]) blocked = why[type, name] }
function q(name) { inherit(name); return per_ms[type, name] }
function share(name, fraction) { count(name, fraction); shares[prefix name] = type SUBSEP name }

# Expectations, over the time that one run spent on each core type.

function expect(name, value) { expected[name] = value; delete expected_reason[name] }
function unavailable(name, reason) { expected[name] = ""; expected_reason[name] = reason }

# Over the core types that have both quantities. Sets `covered` and `blocked`.
function sum(name, other,    type, all) {
    covered = 0
    for (type in types) {
        if (!((type, name) in per_ms) || (other && !((type, other) in per_ms)))
            continue
        covered = 1
        all += per_ms[type, name] * milliseconds[type]
        blocked = blocked ? blocked : why[type, name]
    }
    return all
}

function conclude(name, dividend, divisor) {
    if (covered && blocked)
        unavailable(name, blocked)
    else if (covered && !divisor)
        unavailable(name, "divisor is zero|nothing ran")
    else if (covered)
        expect(name, dividend / divisor)
    blocked = ""
}

# These describe a metric once. An empty `bottom` makes it a total, and "seconds" a rate.
function ratio(name, factor, top, bottom) { factors[name] = factor; tops[name] = top; bottoms[name] = bottom }
function per_1000(name, top) { ratio(name, 1000, top, "instructions") }
function of_cycles(name, top) { ratio(name, 100, top, "cycles") }
function per_second(name, factor, top) { ratio(name, factor, top, "seconds") }
function total(name, top) { ratio(name, 1, top, "") }

function expect_ratio(name,    top, bottom) {
    top = tops[name]
    bottom = bottoms[name]
    if (bottom != "" && bottom != "seconds")
        return conclude(name, factors[name] * sum(top, bottom), sum(bottom, top))
    is_total[name]
    conclude(name, factors[name] * sum(top), bottom == "" ? 1 : seconds)
}

function expect_share(name) {
    if (why[shares[name]])
        unavailable(name, why[shares[name]])
    else
        expect(name, 100 * per_ms[shares[name]])
}

# Checking one result.

function check_number(name, cell,    want, slack, low, high) {
    want = expected[name]
    # The CPU rounds its shares to 8 bits.
    slack = name in shares ? 1 : abs(want) / 100
    low = high = cell["value"]
    # An estimate from too few turns for an interval must be as near as a count.
    if (cell["status"] == "estimated" && cell["low"] != "") {
        low = cell["low"]; high = cell["high"]
        # The CPU rounds a share to 8 bits.
        slack = name in shares ? 0.4 : abs(want) / 1e4
    }
    if (name in is_total)
        slack += want * time_margin
    if (cell["status"] != "counted" && cell["status"] != "estimated")
        fault(name " is " cell["status"] ": " cell["reason"])
    else if (want < low - slack || want > high + slack)
        fault(name " is " cell["value"] " (" cell["status"] ", " low " to " high "), not " want)
}

function check_row(line,    cell, name) {
    parse(line, cell)
    name = cell["name"]
    seen[name]
    if (name in tops)
        expect_ratio(name)
    else if (name in shares)
        expect_share(name)
    if (name in expected_reason) {
        if (cell["status"] != "unavailable" || cell["reason"] !~ expected_reason[name])
            fault(name " is " cell["status"] " (" cell["reason"] "), not unavailable for " expected_reason[name])
    } else if (name in expected) {
        check_number(name, cell)
    } else if (cell["kind"] == "metric" && cell["reason"] !~ /knows no events for it/) {
        fault(name " has no expected value")
    }
}

# The model counts a million instructions a millisecond. Only Tally can tell how many the kernel ran,
# so for root and on two CPUs, where that count is an estimate, its margin is added to those of totals.
function find_times(    instructions) {
    milliseconds["core"] = counted["on_core"] / 1e6
    milliseconds["atom"] = counted["on_atom"] / 1e6
    time_margin = 0
    if (milliseconds["core"])
        return
    instructions = user_instructions
    if (user == "root" || lengths == "") {
        instructions = counted["instructions"]
        time_margin = margin["instructions"] / instructions
        if (instructions < user_instructions * (1 - time_margin) || instructions > counted["task-clock"] * 1.01)
            fault(instructions " instructions do not fit the time")
    }
    milliseconds[group ~ /atom/ ? "atom" : "core"] = instructions / 1e6
}

function check_result(    i) {
    find_times()
    if (!seconds || !(milliseconds["core"] + milliseconds["atom"]))
        fault("the work was not counted")
    else
        expect_of_run()
    for (i = 1; i <= row_count; i++)
        check_row(rows[i])
    report(group)
    split("", counted)
    row_count = seconds = 0
}

function report(what) {
    print faults ? "fail " what ": " substr(faults, 3) : "pass " what
    faults = ""
}

# Only a name or a reason can hold a comma, and no checked name does.
function parse(line, cell,    fields, count) {
    count = split(line, fields, ",")
    cell["kind"] = fields[1]; cell["name"] = fields[2]; cell["value"] = fields[3]
    cell["status"] = fields[5]; cell["low"] = fields[7]; cell["high"] = fields[8]
    cell["reason"] = cell["status"] == "unavailable" ? substr(line, index(line, ",unavailable,") + 13) : ""
    sub(/:u$/, "", cell["name"])
}

FILENAME == ARGV[1] {
    if ($4 != "unknown")
        rate[$1, substr($2, 3)] = $3
    next
}

FNR == 1 {
    in_vm = model ~ /-vm$/
    if (group)
        check_result()
    else
        describe()
    group = FILENAME
    sub(/.*\//, "", group)
}

/^info,subject,nops / { size = ($2 + 0) "="; user_instructions = substr(lengths, index(lengths, size) + length(size)) + 0 }
/^info,seconds,/ { seconds = substr($0, 14) + 0 }

/^(count|metric),/ {
    rows[++row_count] = $0
    split($0, words, ",")
    sub(/:u$/, "", words[2])
    counted[words[2]] = words[3]
    margin[words[2]] = (words[8] - words[7]) / 2
}

END {
    check_result()
    for (name in tops)
        expect_ratio(name)
    for (name in shares)
        expect_share(name)
    for (name in expected)
        if (!(name in seen))
            fault(name " was in no result")
    report("every expected value")
}
