# shellcheck shell=bash
# What the tests of formulas share.

# compute CPU METRICS EVENT=COUNT...: leaves the result in the file out.
compute() {
    { echo 'event;count' && printf '%s\n' "${@:3}" | sed -E 's/=([0-9]+)$/;\1/'; } >counts.csv
    expect_exit 0 tally report --json --cpu "$1" -M "$2" counts.csv
}

# expect_metrics NAME=VALUE...
expect_metrics() {
    local pair
    for pair; do
        expect_json out ".metrics[] | select(.name == \"${pair%=*}\") | (.value - ${pair#*=} | fabs) < 1e-6"
    done
}
