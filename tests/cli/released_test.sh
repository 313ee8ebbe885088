# shellcheck shell=bash disable=SC2016 # inner shells expand these
# What was made with the first release keeps working. Never change tests/released/include, which
# holds that release's headers, or the region files that its library wrote.
# shellcheck source=regions.sh
. "$SOURCE/tests/cli/regions.sh"
RELEASED=$SOURCE/tests/released
PROGRAM=$BUILD/tests/released/released_program

test_a_program_built_with_its_headers_runs() {
    expect_exit 0 "$PROGRAM" catalog 10
    # shellcheck source=register_model.sh
    . "$SOURCE/tests/cli/register_model.sh"
    machine haswell
    expect_exit 0 modelled "$PROGRAM" direct 1000
    expect_restored
}

test_a_program_built_with_its_headers_counts() {
    need_breakpoints
    expect_exit 0 "$PROGRAM" counters 50
    measure -- "$PROGRAM" regions 5
    expect_region recursive 10 100
    expect_equal "$(region recursive '.counts[0].spread | [.min, .max]')" '[50,50]'
    expect_region plain 1 5
    expect_region scope 1 110
}

# They are of `marked plain 20` and `marked forks 5`.
expect_released_regions() {
    expect_region loop 10 200
    expect_region empty 1 0
    expect_region across 1 5
    expect_region worker 4 20
    expect_equal "$(region worker '[.threads[].calls]')" '[2,2]'
    expect_equal "$(region growing '.counts[0].spread | [.min, .mean, .max]')" '[20,40,60]'
    expect_equal "$(region loop '[.metrics[0] | .name, .value]')" '["two",2]'
}

test_its_region_files_open_whole() {
    tally report -o r.json "$RELEASED/regions"
    expect_released_regions
    # A program with that library inside knows only the variables and the folder.
    measure -- sh -c 'cp "$0"/* "$TALLY_REGIONS"' "$RELEASED/regions"
    expect_released_regions
}
