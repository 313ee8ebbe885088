# shellcheck shell=bash
# --sim beside Cachegrind at the same geometry: CPU time, the best of ROUNDS runs taken in turns.

if [[ ! -x $BUILD/libexec/tally/tally-sim ]] || ! command -v valgrind xz sqlite3 >/dev/null; then
    not_measured '--sim' 'needs Valgrind, xz, Python and SQLite'
    return
fi

cat /usr/include/linux/*.h >headers
truncate -s 1M headers
cat >words.py <<'END'
import collections, json, re
words = re.findall(r"\w+", open("headers", errors="replace").read())
for _ in range(4):
    pairs = collections.Counter(a + " " + b for a, b in zip(words, words[1:]))
    json.loads(json.dumps(sorted(pairs.items())))
END
cat >rows.sql <<'END'
create table t(id integer primary key, name text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 100000)
    insert into t select i, printf('%x', i * 2654435761 % 1000003) from n;
create index by_name on t(name);
select count(*) from t a join t b using (name);
END
declare -A programs=(
    [xz]='xz -6 -T1 -c headers'
    [Python]='/usr/bin/python3 words.py'
    [SQLite]='sqlite3 :memory: -init rows.sql .quit'
)
export PYTHONHASHSEED=0

# timed FILE COMMAND...: adds a line with its CPU seconds.
timed() {
    local TIMEFORMAT='%U %S'
    { time "${@:2}" >/dev/null 2>&1; } 2>>"$1"
}

best() { awk '{ print $1 + $2 }' "$1" | sort -g | sed -n 1p; }

# race WHAT EVENTS CACHEGRIND-OPTION...
race() {
    local name command ratios=0
    for name in xz Python SQLite; do
        read -ra command <<<"${programs[$name]}"
        rm -f ours theirs
        for _ in $(seq "${ROUNDS:-3}"); do
            timed ours tally stat --sim -e "$2" -- "${command[@]}"
            timed theirs valgrind --tool=cachegrind --cachegrind-out-file=/dev/null "${@:3}" "${command[@]}"
        done
        versus "--sim on $name, $1" s "$(best ours)" Cachegrind "$(best theirs)" ''
        ratios+=" + $(best theirs) / $(best ours)"
    done
    row "--sim on average, $1" '' '' "$(calculate "($ratios) / 3")x" 2x
}

race 'instructions only' instructions --cache-sim=no
race 'with caches' instructions,memory-accesses,l1i-misses,l1d-misses,cache-references,cache-misses \
    --cache-sim=yes --I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64
