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
    expect_refusal 'c\0y\0' 'UTF-16 without a byte order mark'
    expect_refusal '\xff\xfec\0y' 'damaged or cut off'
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

test_a_spreadsheets_other_columns_and_rows_are_left_out() {
    expect_table 'cpu,cycles,instructions,Remarks\n0.0,1234560,2469130,ok\n1.0,7,4,\nTotal,1234567,2469134,\n'
    expect_table ',host,cpu,cycles,Date,instructions,Empty\n0,n1,0,1234560,2024-01-02,2469130,\n1,n1,1,7,2024-01-02,4,\n'
    for date in 2024-01-01 2024-03-03T12:00:00 '1/2/2024 12:30' 12:30:30; do
        expect_table "Date,cycles,instructions\n$date,1234567,2469134\n"
    done
    expect_table 'commit,version,cycles,instructions\n3f2a9c1,1.2.3,1234567,2469134\n'
    expect_table ',program,host,cycles,instructions,id\n0,gzip,node1,1234567,2469134,7\n'
    expect_table 'Counts of Monday\n\nname;cycles;instructions\napp;1234567;2469134\n'
    expect_table '| cycles | instructions |\n|--:|--:|\n| 1234567 | 2469134 |\n'
    expect_refusal 'cpu,cycles,instructions\n0,5,6\n1,oops,7\n' "table.csv:3: 'oops' is not a count"
    expect_refusal 'job,cycles,instructions\na,5,6\nb,6,7\n' 'table.csv:3: cycles has a count already'
    expect_refusal 'cycles,12O0\ninstructions,5\n' "table.csv:1: '12O0' is not a count"
    expect_refusal 'event,count\n"a b,5\ncycles,6\n' 'table.csv:2: a quote opens a cell here'
}

test_utf16_in_both_byte_orders() {
    for encoding in UTF-16LE UTF-16BE; do
        printf '\xef\xbb\xbfevent\tcount\r\ncycles\t1\xe2\x80\xaf234\r\n' | iconv -f UTF-8 -t $encoding |
            tally report --json - >result.json
        expect_equal "$(count_of result.json cycles)" 1234
    done
}

test_ratios_beside_counts_are_not_added_up() {
    printf 'cpu,cycles,IPC,miss share,task-clock\n0,100,2,0.25,1.5\n1,300,2,0.5,2.5\n' | tally report --json >result.json
    expect_json result.json '[.counts[].value] == [400, null, null, 4] and [.cpus[].counts[1].value] == [2, 2]'
}

test_the_order_of_rows_changes_no_total() {
    printf 'event,run,count\ncycles,1,5\ncycles,2,6\nbranches,1,7\nbranches,2,8\n' | tally report --json >result.json
    expect_json result.json '[.runs[].counts | map(.value)] == [[5, 7], [6, 8]]'
    expect_refusal 'cpu,time,cycles\n0,1,5\n0,2,5\n1,1,5\n' 'table.csv:4: the time goes back'
    expect_refusal 'cpu,event,count\n,cycles,11\n0,cycles,5\n1,cycles,6\n' 'both for the whole and for its parts'
}

test_an_empty_cell_leaves_its_total_short() {
    printf 'cpu,cycles,instructions\n0,5,6\n1,,7\n' | tally report --json >result.json
    expect_json result.json '[.counts[].status] == ["estimated", "counted"]'
}

test_too_many_numbers_are_refused_before_they_take_room() {
    for key in cpu run; do
        seq 4000 | awk -v key=$key 'BEGIN { print "event,count," key } { print "E" $1 ",5," $1 }' >table.csv
        tally stat -e task-clock -o cost.json -- tally report table.csv 2>err || true
        expect_text err 'more than Tally holds'
        expect_json cost.json '.peak_memory_bytes < 200e6'
    done
}

test_colours_are_left_out_and_an_unknown_unit_feeds_no_formula() {
    expect_table 'event,count\n\033[1;32mcycles\033[0m,1234567\ninstructions,2469134\n'
    printf 'event,count,unit\ntask-clock,5,fortnights\nduration_time,1,s\n' | tally report --json -M cpus_used >result.json
    expect_equal "$(metric_of result.json cpus_used status)" unavailable
}
