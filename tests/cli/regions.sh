# shellcheck shell=bash disable=SC2016 # jq expands these
# What the tests of regions share. Results go to r.json.
# shellcheck source=known_work.sh
. "$SOURCE/tests/cli/known_work.sh"

measure() {
    need_breakpoints
    expect_exit "${STATUS:-0}" tally stat --regions -e "$WRITES" -o r.json "$@"
}

# region NAME FILTER
region() { jq -c --arg name "$1" ".regions[] | select(.name == \$name) | $2" r.json; }

# expect_region NAME CALLS COUNT [STATUS]
expect_region() {
    expect_equal "$1 $(region "$1" '[.calls, (.counts[0] | .value, .status)]')" \
        "$1 [$2,$3,\"${4:-counted}\"]"
}

expect_note() { expect_json r.json "any(.notes[]; contains(\"$1\"))"; }
