# shellcheck shell=sh
# guest: sapphirerapids zen4 alderlake alderlake-p icelake-vm sapphirerapids-vm
lines() { printf '%s\n' "$ERR" | awk "$1"' { found++ } END { print found + 0 }'; }

exits "top-down" 0 tally stat -M topdown -- workload loop 10000000
equal "the answer comes first" 1 "$(lines 'NF && ++line == 2 && /^Bottleneck/')"
equal "one bottleneck is marked" 1 "$(lines '/<- bottleneck/')"
equal "no count is shown" 0 "$(lines '/^ *~?[0-9][0-9,]*  /')"
equal "there are three notes at most" 0 "$(lines '/s elapsed/ { end = 1; next } end && NF && ++notes > 3')"
