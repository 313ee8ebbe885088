# shellcheck shell=sh
# guest: corei7_haswell_4770 athlon64_venice
# The kernel's PMU driver runs, and a counter holds what is written to it.

case $GUEST_MODEL in
athlon*) driver="AMD PMU driver" counter=0xc0010004 ;;
*) driver="Haswell events" counter=0xc1 ;;
esac
contains "PMU driver" "$driver" "$(dmesg | grep 'Performance Events')"

msr write $counter 0x1000
msr add $counter 16
equal "write and add" 0x1010 "$(msr read $counter)"
msr write $counter 0xffffffffffff
msr add $counter 3
equal "48 bits wrap" 0x2 "$(msr read $counter)"
exits "nobody reads no MSR" 1 as_nobody msr read $counter
contains "nobody's error" "Permission denied" "$ERR"
