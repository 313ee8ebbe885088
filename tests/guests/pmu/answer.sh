# shellcheck shell=sh
# guest: sapphirerapids zen4 alderlake alderlake-p icelake-vm sapphirerapids-vm
exits "top-down" 0 tally stat -M topdown -- workload loop 10000000
answer=$(printf '%s\n' "$OUT" | grep .)
equal "the answer comes first" Bottleneck "$(echo "$answer" | sed -n '2s/[: ].*//p')"
equal "one bottleneck is marked" 1 "$(echo "$answer" | grep -c '<- bottleneck')"
equal "no count is shown" 0 "$(echo "$answer" | grep -c '^ *~\?[0-9][0-9,]*  ')"
notes=$(echo "$answer" | sed '1,/elapsed/d' | wc -l)
equal "there are few notes" yes "$([ "$notes" -le 3 ] && echo yes || echo "$answer")"
