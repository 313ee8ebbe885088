# shellcheck shell=sh
# guest: icelake-vm sapphirerapids-vm
# What a hypervisor hides or filters is unavailable, with the true reason.

hidden() {
    run tally stat --csv --all-user -e 'instructions,{slots,topdown-retiring},r8000,LLC-loads' -- true
    contains "a share with no register" "does not list it" "$(field reason 'topdown-retiring:u')"
    equal "the same by its code" unavailable "$(status_of 'r8000:u')"
    contains "an extra register" "virtual machines" "$(field reason 'LLC-loads:u')"
    [ "$GUEST_MODEL" = icelake-vm ] ||
        contains "slots" "fixed counter 3" "$(field reason 'slots:u')"
}
in_each_setup hidden

# 0xc1 is ASSISTS, and 0xc5 a mispredicted branch. No kind with this unit mask has a rate.
zeros() {
    run tally stat --csv --all-user -e branches,cache-references,cache-misses,r40c1,r40c5 -- true
    equal "an allowed event" counted "$(status_of 'branches:u')"
    if [ "$GUEST_MODEL" = icelake-vm ]; then
        equal "a zero where nothing is filtered" '0 counted' \
            "$(value_of 'r40c1:u') $(status_of 'r40c1:u')"
        run tally doctor
        lacks "doctor finds no filter" filters "$OUT"
        return
    fi
    contains "a filtered event" "hypervisor filters it" "$(field reason 'cache-misses:u')"
    contains "its companion" "hypervisor filters it" "$(field reason 'cache-references:u')"
    equal "and their metric" unavailable "$(status_of cache_miss_rate)"
    contains "a zero that may be filtered" "stayed at 0" "$(field reason 'r40c1:u')"
    run tally doctor
    contains "doctor names them" "filters cache-references, cache-misses" "$OUT"
}
in_each_setup zeros

# An event that is too rare for the probe has a value once it has moved.
set_rate core 0x40c5 10
run tally stat --csv -e r40c5,instructions -- workload loop 10000000
near "a rare event" 0.00001 "$(ratio "$(value_of r40c5)" "$(value_of instructions)")"

[ "$GUEST_MODEL" = icelake-vm ] && exit
run tally stat --csv --backend msr -a -e instructions,cache-misses -- true
contains "a filtered event on the registers" "hypervisor filters it" "$(field reason cache-misses)"
