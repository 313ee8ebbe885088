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
}

/^\/\*/ {
    enter("comment")
    in_comment = 1
    print ".PP"
}

in_comment {
    in_comment = !sub(/ *\*\/$/, "")
    sub(/^(\/\*| \*) ?/, "")
    print ($0 == "" ? ".sp" : escaped($0))
    next
}

/^(#(if|else|endif|include|define [A-Z_]*_H$|define TALLY_API)|extern "C"|}$|$)/ {
    enter("")
    next
}

{
    enter("code")
    sub(/^TALLY_API /, "")
    print escaped($0)
}

END {
    enter("")
    finish()
}
