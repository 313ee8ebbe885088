# Turns --help into a man page.

/^Usage: / {
    print ".SH SYNOPSIS\n\\fB" escaped(substr($0, length("Usage: ") + 1)) "\\fR\n.SH DESCRIPTION"
    next
}

/^[A-Z][a-z]+:$/ {
    list = substr($0, 1, length($0) - 1)
    print ".SH " toupper(list)
    next
}

/^$/ { next }

list == "Examples" {
    print ".EX\n" escaped(trimmed($0)) "\n.EE"
    next
}

# An option or a command, two blanks or more, and what it does.
list && /^(  [^ ]|      --)/ {
    item = trimmed($0)
    gap = index(item, "  ")
    print ".TP\n\\fB" escaped(substr(item, 1, gap - 1)) "\\fR\n" escaped(trimmed(substr(item, gap)))
    next
}

list && /^[^ ]/ {
    list = ""
    print ".PP"
}

{ print escaped(trimmed($0)) }

END { finish() }
