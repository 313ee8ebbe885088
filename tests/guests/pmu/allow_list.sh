# shellcheck shell=sh
# guest: sapphirerapids-vm pmu.allow=0x3c,0xc0,0xc4,0xc5,0x2e,0x51,0xd0,0xd1,0xa4
# A hypervisor that allows every generic event, but only some of top-down's.

run tally stat -M topdown -- nops 30
contains "filtered shares name no bottleneck" "No bottleneck can be named" "$ERR"
run tally stat --csv -M topdown-l1,gflops,l2_mpki,dtlb_mpki,llc_mpki -- nops 30
for name in retiring bad_speculation frontend_bound; do
    equal "$name needs a filtered event" unavailable "$(status_of $name)"
done
for name in gflops l2_mpki dtlb_mpki; do
    contains "$name is filtered" hypervisor "$(field reason $name)"
done
near "an allowed share" 30 "$(value_of backend_bound)" 3
near "an allowed ratio" 3 "$(value_of llc_mpki)" 3
run tally doctor
contains "doctor names them" "filters UOPS_RETIRED.SLOTS" "$OUT"
