# field.awk COLUMN NAME [COLUMN=VALUE...]: prints that column of the matching rows of Tally's CSV.
# A key column that no argument names must be empty, which selects totals; COLUMN=* takes any value.

function split_row(line, cells,    count, at, character, quoted) {
    split("", cells)
    count = 1
    for (at = 1; at <= length(line); at++) {
        character = substr(line, at, 1)
        if (character == "\"" && quoted && substr(line, at + 1, 1) == "\"")
            cells[count] = cells[count] substr(line, ++at, 1)
        else if (character == "\"")
            quoted = !quoted
        else if (character == "," && !quoted)
            count++
        else
            cells[count] = cells[count] character
    }
    return count
}

function matches(cells,    at, name) {
    for (at = 1; at <= columns; at++) {
        name = header[at]
        if (name in wanted) {
            if (wanted[name] == "*" ? cells[at] == "" : cells[at] "" != wanted[name] "")
                return 0
        } else if (at > position["high"] && name != "reason" && name != "cause" && cells[at] != "") {
            return 0
        }
    }
    return 1
}

BEGIN {
    column = ARGV[1]
    wanted["name"] = ARGV[2]
    for (at = 3; at < ARGC; at++) {
        equals = index(ARGV[at], "=")
        wanted[substr(ARGV[at], 1, equals - 1)] = substr(ARGV[at], equals + 1)
    }
    ARGC = 1
}

/^kind,name,/ {
    columns = split_row($0, header)
    for (at = 1; at <= columns; at++)
        position[header[at]] = at
    for (name in wanted)
        if (!(name in position))
            unknown = name
    if (!(column in position))
        unknown = column
    next
}

columns && !unknown && split_row($0, row) == columns && matches(row) {
    print row[position[column]]
    found = 1
}

# A missing row must not compare equal to an empty cell.
END {
    if (!found)
        print unknown ? "(no column " unknown ")" : "(no row " wanted["name"] ")"
}
