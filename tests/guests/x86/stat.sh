# shellcheck shell=sh disable=SC2016 # the inner shell expands these
# guest: corei7_haswell_4770
# What tally stat makes Linux's own driver write, and that it reports what the counter gained.

exits "stat" 0 tally stat --csv -a -e L2_RQSTS.MISS -- sh -c 'msr read 0x186; msr add 0xc1 1000'
equal "the selector" 0x533f24 "$OUT"
equal "the count" 1000 "$(value_of L2_RQSTS.MISS)"

exits "a command" 0 tally stat --csv -e L2_RQSTS.MISS:u -- sh -c 'msr read 0x186; msr add 0xc1 77'
equal "the selector for user mode" 0x513f24 "$OUT"
equal "the command's count" "77 counted" "$(value_of L2_RQSTS.MISS:u) $(status_of L2_RQSTS.MISS:u)"
