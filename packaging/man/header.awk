# Turns public headers into a man page: each comment is a paragraph, above what it describes.

function enter(kind) {
    if (kind == "code" && state != kind)
        print (state == "comment" ? ".sp 0.5" : ".PP") "\n.EX"
    if (state == "code" && kind != state)
        print ".EE"
    state = kind
}

BEGIN {
    print ".SH SYNOPSIS\n.EX\n" escaped("#include <tally.h>") "\n.sp"
    print escaped("cc app.c $(pkg-config --cflags --libs tally)") "\n.EE\n.SH DESCRIPTION"
}

FNR == 1 {
    enter("")
    header = FILENAME
    sub(/.*\/include\//, "", header)
    print ".SS " escaped(header)
    is_internal = 0
}

/^\/\* The rest serves the macros/ { is_internal = 1 }
is_internal { next }
/^#if __has_attribute/, /^#endif/ { next }

/^\/\*/ {
    enter("comment")
    in_comment = 1
    print ".PP"
}

in_comment {
    in_comment = !sub(/ *\*\/$/, "")
    sub(/^(\/\*| \*) ?/, "")
    print ($0 == "" ? ".sp" : escaped($0) (/^ / ? "\n.br" : ""))
    next
}

/^(#(if|else|endif|include|define [A-Z_]*_H$|define TALLY_API)|extern "C"|}$|$)/ {
    enter("")
    next
}

{
    enter("code")
    if (match($0, /^TALLY_(MARKER_)?API_? /))
        hidden = RLENGTH
    print escaped(substr($0, hidden + 1))
    if (/;/)
        hidden = 0
}

END {
    enter("")
    finish()
}
