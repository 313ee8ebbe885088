# shellcheck shell=bash
# -o loses no input, and nothing that a plain write to its path would keep.

write_counts() { printf 'event,count\ncycles,1000\ninstructions,2000\n' >counts.csv; }
expect_result() { expect_equal "$(count_of "$1" cycles)" 1000; }
expect_no_temporary() { expect_equal "$(find . -name '.tally-*')" ''; }

test_an_input_is_refused_under_any_name() {
    write_counts
    tally report -o a.json counts.csv
    cp a.json kept
    ln a.json hard.json
    ln -s a.json soft.json
    for name in a.json ./a.json hard.json soft.json; do
        expect_exit 125 tally report -o $name a.json
        expect_text err 'is also an input'
        expect_exit 125 tally compare -o $name kept a.json
        expect_exit 125 tally report -o $name <a.json
    done
    cmp a.json kept
}

test_a_commands_program_and_files_are_refused() {
    need_perf_event
    mkdir bin
    cp "$(type -P true)" bin/app
    echo data >'my data'
    echo data >data
    local stat=(tally stat -e page-faults)
    expect_exit 125 "${stat[@]}" -o bin/app -- bin/app
    PATH=$PWD/bin:$PATH expect_exit 125 "${stat[@]}" -o bin/app -- app
    expect_exit 125 "${stat[@]}" -o data -- dd if=data
    expect_exit 125 "${stat[@]}" -o data -- grep -fdata /dev/null
    expect_exit 125 "${stat[@]}" -o data -- true @data
    expect_exit 125 "${stat[@]}" -o data -- sh -c 'wc <data'
    expect_exit 125 "${stat[@]}" -o 'my data' -- sh -c 'wc "my data"'
    expect_exit 125 "${stat[@]}" --prometheus data -- cat data
    expect_exit 125 tally compare -o data 'cat data' true
    expect_equal "$(cat data 'my data')" $'data\ndata'
    expect_exit 0 "${stat[@]}" -o data -- cat 'my data'
}

test_two_outputs_need_two_files() {
    need_perf_event
    ln -s new link
    for name in ./new link "$PWD/new"; do
        expect_exit 125 tally stat -e page-faults -o new --prometheus "$name" -- true
        expect_text err 'two outputs'
    done
    [[ ! -e new ]]
}

test_what_the_command_wrote_there_stays() {
    need_perf_event
    echo 'echo precious >made' >script
    expect_exit 125 tally stat -e page-faults -o made -- sh script
    expect_equal "$(cat made)" precious
    expect_text err page-faults
}

test_links_stay_links() {
    write_counts
    seq 10000 >file.json
    ln file.json hard.json
    tally report -o file.json counts.csv
    expect_result hard.json
    mkdir folder
    ln -s ../absent.json folder/dangling.json
    ln -s folder/dangling.json chain.json
    tally report -o chain.json counts.csv
    [[ -L chain.json && -L folder/dangling.json ]]
    expect_result absent.json
    expect_no_temporary
}

test_a_plain_file_is_replaced_at_once() {
    write_counts
    echo old >file.json
    chmod 606 file.json
    exec 5<file.json
    tally report -o file.json counts.csv
    expect_equal "$(cat <&5) $(stat -c %a file.json)" 'old 606'
    expect_result file.json
}

test_owner_and_mode_stay() {
    need_root
    write_counts
    install -o 65534 -g 65533 -m 2770 /dev/null theirs.json
    install -m 666 /dev/null roots.json
    tally report -o theirs.json counts.csv
    as_nobody tally report -o roots.json counts.csv
    expect_equal "$(stat -c %u:%g:%a theirs.json roots.json)" $'65534:65533:2770\n0:0:666'
    expect_result theirs.json
    expect_result roots.json
    expect_no_temporary
}

test_extended_attributes_stay() {
    write_counts
    echo old >file.json
    python3 -c 'import os; os.setxattr("file.json", "user.origin", b"lab")' ||
        skip "needs Python, and a folder that takes extended attributes"
    tally report -o file.json counts.csv
    expect_equal "$(python3 -c 'import os; print(os.getxattr("file.json", "user.origin"))')" "b'lab'"
    expect_result file.json
}

test_permissions_are_those_of_a_plain_write() {
    need_root
    write_counts
    mkdir -m 755 closed
    install -m 666 /dev/null closed/open.json
    as_nobody tally report -o closed/open.json counts.csv
    expect_result closed/open.json
    expect_exit 125 as_nobody tally report -o closed/new.json counts.csv
    echo old >read-only.json
    chown 65534 read-only.json
    chmod 444 read-only.json
    expect_exit 125 as_nobody tally report -o read-only.json counts.csv
    expect_equal "$(cat read-only.json)" old
}

test_pipes_devices_and_descriptors_are_written_through() {
    write_counts
    mkfifo pipe.json
    cat pipe.json >piped &
    tally report -o pipe.json counts.csv
    wait $!
    [[ -p pipe.json ]]
    expect_result piped
    { echo before && tally report -o /dev/stdout counts.csv && echo after; } >log
    expect_equal "$(grep -c '^before\|cycles$\|^after' log)" 3
    exec 5<>held.json
    tally report --json -o /dev/fd/5 counts.csv
    expect_result /dev/fd/5
    expect_exit 125 tally report -o /dev/full counts.csv
    [[ -c /dev/full ]]
}

test_a_failure_leaves_the_earlier_result() {
    need_perf_event
    echo old >result.json
    expect_exit 127 tally stat -e page-faults -o result.json -- ./absent
    expect_exit 127 tally stat -I 10 -e page-faults -o result.json -- ./absent
    expect_exit 127 tally stat -I 10 -e page-faults -o new.json -- ./absent
    expect_exit 125 tally report -o result.json absent.csv
    [[ ! -e new.json ]]
    write_counts
    for _ in single linked; do
        (ulimit -c 0 -f 1 && ! tally report -M topdown --cpu skylake -o result.json counts.csv) 2>&1 | cat >err
        expect_equal "$(cat result.json)" old
        ln -f result.json link
    done
    expect_no_temporary
}

test_a_misleading_extension_is_refused() {
    write_counts
    for name in x.svg x.xlsx x.json.gz x.pb.gz x.folded x.callgrind x.PDF; do
        expect_exit 125 tally report -o $name counts.csv
        expect_exit 125 tally list -o $name
        expect_text err $name
        [[ ! -e $name ]]
    done
    tally report -o x.tsv counts.csv
    expect_text x.tsv $'count\tcycles\t1000'
}
