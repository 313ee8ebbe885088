# shellcheck shell=sh
# guest: haswell sapphirerapids alderlake alderlake-p lunarlake icelake icelake-vm sapphirerapids-vm timeout=300
# guest: zen3 zen4 zen5 timeout=300
# Regions and counter sets give the model's rates. A round is three instructions, and CPU 0 is a
# P-core.
# shellcheck source=../data/library.sh
. /job/data/library.sh
counting() { run taskset 1 env EVENTS="$1" counting "$2" "$3"; }
marked() { in_regions --all-user "$1" "$2" -- marked "$3" "$4"; }

cycles=500 in_user_space=1 near_count=near
case $GUEST_MODEL in
alderlake | lunarlake) in_user_space=0 near_count=near_with_turn ;;
zen5) cycles=375 ;;
esac

# rates WHAT INSTRUCTIONS CYCLES BRANCH-MISSES
rates() {
    $near_count "$1: instructions" 2400000 "$2"
    near "$1: cycles" $(($2 * cycles / 1000)) "$3"
    near "$1: branch misses" $(($2 / 250)) "$4"
}

counts() {
    marked -e instructions,cycles,branch-misses forks 200000
    rates "a region of a parent and its child" "$(region worker instructions:u)" \
        "$(region worker cycles:u)" "$(region worker branch-misses:u)"
    equal "its status" counted "$(region worker instructions:u status)"

    counting instructions:u,cycles:u,branch-misses:u differences 800000
    rates "a set" "$(said count0)" "$(said count1)" "$(said count2)"
    equal "it is read in user space" $in_user_space "$(said user-space)"

    [ "$GUEST_MODEL" != zen3 ] || return 0 # it has no top-down
    marked -M retiring,backend_bound recursive 400000
    between "retiring in a region" 39 41 "$(region recursive retiring)"
    between "backend_bound in a region" 29 31 "$(region recursive backend_bound)"
}
in_each_setup counts

if [ "$GUEST_MODEL" != zen3 ]; then
    counting topdown values 6000000
    between "retiring in a set" 39 41 "$(said retiring 3)"
    between "backend_bound in a set" 29 31 "$(said backend_bound 3)"
fi

if [ "$GUEST_MODEL" = sapphirerapids-vm ]; then
    marked -e instructions,r2d1,cache-misses plain 1000
    equal "a filtered event" unavailable "$(region loop cache-misses:u status)"
    equal "a region's zero that a filter may have caused" unavailable "$(region loop r2d1:u status)"
    counting instructions:u,r2d1:u totals 1000
    equal "a set's" "unavailable 3" "$(said r2d1:u) $(said read)"
fi
