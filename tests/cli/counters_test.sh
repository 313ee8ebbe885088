# shellcheck shell=bash
# Counter sets, through tests/programs/counting.c.
# shellcheck source=known_work.sh
. "$SOURCE/tests/cli/known_work.sh"
# shellcheck source=hosts.sh
. "$SOURCE/tests/cli/hosts.sh"
export EVENTS=$WRITES

# said NAME [COLUMN]
said() { awk -v name="$1" -v column="${2:-2}" '$1 == name { print $column }' out; }

test_start_stop_and_reset_count_exactly() {
    need_breakpoints
    expect_exit 0 counting controls 50
    expect_equal "$(said unstarted) $(said once) $(said twice) $(said reset)" "0 50 100 50"
    EVENTS=" $WRITES , task-clock,PAGE-FAULTS,cpus_used," expect_exit 0 counting plain 50
    expect_equal "$(said work) $(said user-space)" "50 0"
}

test_nobody_counts_too() {
    need_breakpoints
    EVENTS=mem:0x10000000:w expect_exit 0 as_nobody counting plain 50
    expect_equal "$(said work)" 50
}

test_another_thread_reads_the_owners_count() {
    need_breakpoints
    expect_exit 0 counting foreign 50
    expect_equal "$(said other-thread)" 50
}

test_a_child_counts_itself() {
    need_breakpoints
    expect_exit 0 counting forks 50
    expect_equal "$(said child) $(said parent)" "150 100"
}

test_no_descriptor_passes_an_exec() {
    need_breakpoints
    expect_exit 0 counting execs 1
    expect_text out /proc/
    expect_no_text out perf_event
}

test_metrics_come_from_two_snapshots() {
    need_breakpoints
    EVENTS="twice=max(1,2)*duration_time/duration_time,$WRITES,user_time,duration_time" \
        expect_exit 0 counting values 50
    expect_equal "$(said "$WRITES") $(said "$WRITES" 3) $(said "$WRITES" 4)" "counted 50.00 100"
    expect_equal "$(said twice 3)" 2.00
    expect_between "$(said duration_time 3)" 50 6e10
    expect_text out "user_time unavailable nan 0 it is known only for a whole command"
    expect_equal "$(said events) $(said read)" "3 3"
}

test_mistakes_are_named() {
    need_breakpoints
    expect_exit 0 counting misuse 1
    EVENTS=page-fualts expect_exit 1 counting plain 1
    expect_text err "did you mean page-faults"
    EVENTS=cpus_usde expect_exit 1 counting plain 1
    expect_text err "did you mean cpus_used"
    EVENTS='x=1+' expect_exit 1 counting plain 1
    EVENTS=user_time expect_exit 1 counting plain 1
    expect_text err "cannot count user_time"
}

test_64_threads_have_no_race() {
    need_breakpoints
    need_thread_sanitizer
    expect_exit 0 setarch -R "$BUILD/tests/races/watched_counting" crowd 64
    expect_equal "$(said work)$(cat err)" 64
}

test_scales_and_formulas_ignore_the_locale() {
    localedef -i de_DE -f ISO-8859-1 "$PWD/de_DE" 2>err || skip "cannot make a locale: $(cat err)"
    { haswell 1 && printf "$PMUS/cpu/events/%s\n" half:event=0x11 half.scale:0.5; } >host.txt
    export LOCPATH=$PWD TALLY_HOST=host.txt
    NUMERIC_LOCALE=de_DE EVENTS='cpu/half/,x=2.5*r12' expect_exit 0 with_double pmu counting totals 1
    expect_equal "$(said cpu/half/ 3) $(said x 3)" "500,00 2500,00"
    expect_exit 0 env LC_ALL=de_DE tally report -M x=cycles/8 - <<<'cycles 1234567'
    expect_text out 1,234,567
    expect_exit 0 env LC_ALL=de_DE tally report --csv -M x=cycles/8 - <<<'cycles 1234567'
    expect_text out ,154320.875,
}

test_real_counters_agree_in_user_space() {
    export EVENTS=instructions:u
    counting plain 1 >out 2>err || skip "$(cat err)"
    [[ $(said user-space) == 1 ]] || skip "this machine allows no user-space reads"
    expect_exit 0 counting plain 1000000
    expect_between "$(said work)" 2999000 3001000
    expect_exit 0 counting agrees 100000
    expect_between "$(said widest)" 1 5000
}
