# shellcheck shell=bash
# tally report on tables that people type or save.

# expect_table TEXT: it must hold 1,234,567 cycles and twice as many instructions.
expect_table() {
    printf '%b' "$1" >table.csv
    tally report --json table.csv >result.json || fail "refused: $1"
    expect_json result.json '[.counts[].value] == [1234567, 2469134] and .metrics[0].value == 2'
}

# expect_refusal TEXT MESSAGE
expect_refusal() {
    printf '%b' "$1" >table.csv
    expect_exit 125 tally report table.csv
    expect_text err "$2"
}

test_separators_headers_and_titles() {
    expect_table 'event,count\ncycles,1234567\ninstructions,2469134'
    expect_table 'cycles,1234567\ninstructions,2469134\n'
    expect_table '\xef\xbb\xbfRun 3;;\r\n\r\nEVENT;Count;\r\nCYCLES;1.234.567;\r\n;;\r\nInstructions;2.469.134;\r\n'
    expect_table 'Counts from the lab\ncycles\t1 234 567\n# a comment\ninstructions\t2 469 134\n'
    expect_table 'sep=;\nnote;value;name\nfirst;1234567;cycles\n"two\nlines";2469134;instructions\n'
    expect_table '"event","count"\n"cycles","1,234,567"\n"instructions","2,469,134.00"\n'
    expect_table 'event,count\ncycles,1,234,567\ninstructions,2,469,134\n'
    expect_table '| Event | Count |\n|---|--:|\n| cycles | 1234567 |\n| instructions | 2469134 |\n'
    expect_table 'event,count\ncycles,1234567 # rough\nEvent,Count\ninstructions,2_469_134\xc2\xa0\n'
    expect_table '+--+--+--+\n| Event | Counter | HWThread 0 |\n+--+--+--+\n| cycles | FIXC1 | 1234567 |\n| instructions | FIXC0 | 2469134 |\n+--+--+--+\n'
    expect_table ',cycles,1234567\n,instructions,2469134\n'
}

test_typed_lists() {
    expect_table 'cycles 1234567\ninstructions   2469134\n'
    expect_table 'cycles: 1,234,567\ninstructions: 2,469,134\n'
    expect_table 'cycles = 0x12d687\ninstructions=2469134\n'
    expect_table '1234567,cycles\n2469134,instructions\n'
    expect_table 'cycles,1.234567e6\ninstructions,2.469134E+06\n'
}

test_events_as_columns_and_rows_by_cpu() {
    expect_table 'cycles,instructions\n1234567,2469134\n'
    expect_table 'cpu;cycles;instructions\n0;1234560;2469130\n1;7;4\n'
    expect_table 'cpu,event,count\n0,cycles,1234560\n0,instructions,2469134\n1,cycles,7\n'
    expect_json result.json '.cpus | length == 2'
}

test_other_numbers_settle_a_lone_mark() {
    printf 'event;count\nbranch-misses;37.706\nbranches;1.000.000\n' >table.csv
    tally report --json table.csv >result.json
    expect_equal "$(count_of result.json branch-misses)" 37706
}

test_doubt_names_the_line() {
    expect_refusal 'event;count\ncycles;5\nbranch-misses;37.706\n' "table.csv:3: '37.706' may be"
    expect_refusal 'cycles,5\ninstructions,6\ncycles,7\n' 'table.csv:3: cycles has a count already'
    expect_refusal 'cycles,5,6\ninstructions,6,7\n' 'table.csv:1: the row has more than one number'
    expect_refusal 'event,count\ncycles,-5\n' "table.csv:2: '-5' is not a count"
    expect_refusal 'event,count\ncycles,12O0\n' "table.csv:2: '12O0' is not a count"
    expect_refusal 'event,count\ncycles,99999999999999999999\n' 'is not a count'
}

test_missing_and_rounded_counts_are_marked() {
    printf 'event,count\ncycles,\nbranches,n/a\ninstructions,1.23E+12\n' >table.csv
    tally report --json -M ipc table.csv >result.json
    expect_json result.json '[.counts[].status] == ["unavailable", "unavailable", "estimated"]'
    expect_equal "$(metric_of result.json ipc status)" unavailable
}

test_other_kinds_of_file_are_named() {
    expect_refusal '' 'is empty'
    expect_refusal 'nothing to see\n' 'holds no counts'
    expect_refusal '\xff\xfec\0y\0' 'UTF-16'
    expect_refusal 'PK\x03\x04' 'save the table as CSV'
    expect_refusal '{"name": "package"}' 'no result of Tally'
    expect_exit 125 tally report missing.csv
    expect_text err 'cannot open missing.csv'
}

test_names_stay_text() {
    printf 'event,count\n=1+1,5\n<b>x</b>,6\n' >table.csv
    tally report --csv table.csv >out.csv
    expect_text out.csv "count,'=1+1,5"
    tally report --json out.csv >result.json
    expect_equal "$(count_of result.json '=1+1')" 5
    tally report -o page.html table.csv
    expect_no_text page.html '<b>x'
}

test_too_many_events_are_refused() {
    seq -f 'event%g,1' 30000 >table.csv
    expect_exit 125 tally report table.csv
    expect_text err 'more than Tally holds'
}

test_elapsed_time_needs_a_unit() {
    expect_refusal 'cycles,100\nduration_time,2.5\n' "table.csv:2: duration_time needs a unit"
    for time in '2.5 s' '2500 ms' 2500000000; do
        printf 'event,count\ncycles,100\nduration_time,%s\n' "$time" >table.csv
        tally report --json -M rate=cycles/duration_time table.csv >result.json
        expect_equal "$(metric_of result.json rate)" 40
    done
}
