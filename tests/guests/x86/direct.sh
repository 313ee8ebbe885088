# shellcheck shell=sh disable=SC2086 # lists of registers are split on purpose
# guest: bx_generic athlon64_venice core2_penryn_t9600 corei5_lynnfield_750 corei5_arrandale_m520
# guest: corei7_sandy_bridge_2600k corei7_haswell_4770 corei7_skylake_x
# The msr back end beside Linux's own driver, through the real msr.ko.

selectors='0x186 0x187' counts='0xc1 0xc2' fixed_control=0x38d others='0x38d 0x38f 0x309 0x30a'
in_use=0x400000 ignored=0x100000 width=48 on_fixed=,instructions:u,cycles:k
case $GUEST_MODEL in
bx_generic)
    # Its one enable bit goes with the first counter, whichever event is there.
    fixed_control='' others='' on_fixed='' width=40 in_use=0x30000 ignored=0x500000
    ;;
athlon*)
    selectors='0xc0010000 0xc0010001 0xc0010002 0xc0010003' fixed_control='' others=''
    counts='0xc0010004 0xc0010005 0xc0010006 0xc0010007'
    ;;
core2*) width=40 ;;
*sandy*)
    selectors='0x186 0x187 0x188 0x189 0x18a 0x18b 0x18c 0x18d'
    counts='0xc1 0xc2 0xc3 0xc4 0xc5 0xc6 0xc7 0xc8'
    ;;
*) selectors='0x186 0x187 0x188 0x189' counts='0xc1 0xc2 0xc3 0xc4' ;;
esac
first_selector=${selectors%% *} first_count=${counts%% *}
all="$selectors $counts $others"

# programmed BACKEND EVENTS: the controls in use while it counts, without their interrupt bits.
programmed() {
    tally stat --backend "$1" -C 0 -e "$2" -o /dev/null -- msr read $selectors $fixed_control |
        for address in $selectors $fixed_control; do
            read -r value
            if [ "$address" = "$fixed_control" ]; then
                printf 'fixed=%x\n' $((value & ~0x8888))
            elif [ $((value & in_use)) != 0 ]; then
                printf '%x\n' $((value & ~ignored))
            fi
        done | sort | xargs
}

for events in "branches:u,branch-misses:k$on_fixed" l1d-misses,branches:cmask=2:inv:edge; do
    by_linux=$(programmed perf $events)
    between "Linux programs $events" 2 4 "$(echo $by_linux | wc -w)"
    equal "selectors of $events" "$by_linux" "$(programmed msr $events)"
done

before=$(msr read $all)
exits "a count" 0 tally stat --backend msr --csv -e branches:counter=0 -- msr add $first_count 12345
equal "the injected count" "12345 counted" \
    "$(value_of branches:counter=0) $(status_of branches:counter=0)"
equal "registers after exit" "$before" "$(msr read $all)"

# Two steps of three quarters of the range, with a reading between them.
step=$((3 << (width - 2))) lines=$GUEST_TMP/intervals.csv
tally stat --backend msr -I 100 -o "$lines" -e branches:counter=0 -- sh -c "
    msr add $first_count $step
    until grep -q ',$step,' $lines; do sleep 0.05; done
    msr add $first_count $step"
run cat "$lines"
equal "a count across the wrap" $((2 * step)) "$(value_of branches:counter=0)"

for signal in INT TERM; do
    run tally stat --backend msr -e branches,cycles -- sh -c "kill -$signal \$PPID; exec sleep 5"
    equal "registers after SIG$signal" "$before" "$(msr read $all)"
done

# Linux's driver counts on the first counter, as it would for the watchdog.
exits "beside Linux's driver" 0 tally stat -C 0 --csv -e branch-misses -- sh -c "
    msr read $first_selector
    msr add $first_count 77
    tally stat --backend msr -o $GUEST_TMP/inner.csv -e branches -- \
        sh -c 'msr read $first_selector; msr add $((first_count + 1)) 5'
    msr read $first_selector"
equal "the busy selector never changes" 1 "$(echo "$OUT" | uniq | wc -l)"
equal "the busy counter's count" 77 "$(value_of branch-misses)"
run cat "$GUEST_TMP/inner.csv"
equal "the count beside it" 5 "$(value_of branches)"
