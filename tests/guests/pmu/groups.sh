# shellcheck shell=sh
# guest: haswell icelake icelake-vm sapphirerapids sapphirerapids-vm alderlake-p zen3 zen4 zen5 timeout=480
# guest: haswell smt=2 timeout=480
# guest: alderlake lunarlake arrowlake cpus=2 timeout=480
# The default stat and every built-in group give what the vendors' formulas make of the model's rates.

allowed=
[ "$GUEST_MODEL" != sapphirerapids-vm ] || allowed=3c,9c,a4,ad,c0,c2,c4,c5
groups=$(tally list --metrics --csv | awk -F, '$2 == "group" { print $1 }')

user_instructions() {
    run taskset 1 tally stat --csv -e instructions:u -- nops "$1"
    near "the work" "$1"000000 "$(value_of instructions:u)" 3
    value_of instructions:u
}
lengths="12=$(user_instructions 12) 52=$(user_instructions 52) 140=$(user_instructions 140)"

script=$GUEST_TMP/count
cat >"$script" <<'END'
cd "$1"
shift

# Turns are slow in the model, so a run is made long only if its estimates have no interval.
count() {
    for length in 12 52 140; do
        "$@"
        grep -q ',estimated,[^,]*,,' "$2" || return 0
    done
}

# on_cpu FILE MASK [OPTION]...
on_cpu() {
    file=$1 mask=$2
    shift 2
    taskset "$mask" tally stat --csv -o "$file" "$@" -- nops $length
}

on_both() {
    tally stat --csv -o "$1" -M "$1" \
        -e cpu_core/instructions,name=on_core/D,cpu_atom/instructions,name=on_atom/D \
        -- sh -c "taskset 1 nops $length; taskset 2 nops $((length * 7 / 8))"
}

count on_cpu default 1
if grep -qs '[0-9]' /sys/devices/cpu_atom/cpus; then
    count on_cpu default-on-atom 2
    count on_cpu totals-on-core 1 -e instructions,task-clock -M flops,cache
    for group; do count on_both "$group"; done
else
    for group; do count on_cpu "$group" 1 -e instructions,task-clock -M "$group"; done
fi
END
chmod a+rX "$GUEST_TMP" "$script"

check_groups() {
    # shellcheck disable=SC2086 # each group is a word
    as_user sh -eu "$script" "$GUEST_TMP" $groups cpi
    awk -v model="$GUEST_MODEL" -v user="$AS_USER" -v allowed="$allowed" \
        -v lengths="$lengths" -v smt="$(cat /sys/devices/system/cpu/smt/active)" \
        -f /job/data/vendor-formulas.awk -f /job/data/check-groups.awk \
        /proc/pmu "$GUEST_TMP"/* >"$GUEST_TMP/.verdicts"
    equal "wrong results" "" "$(grep ^fail "$GUEST_TMP/.verdicts")"
    between "results checked" 16 100 "$(grep -c . "$GUEST_TMP/.verdicts")"
}

# At fixed addresses, the emulator translates each program only once.
randomize=$(cat /proc/sys/kernel/randomize_va_space)
set_kernel randomize_va_space 0
in_each_setup check_groups
set_kernel randomize_va_space "$randomize"
