# shellcheck shell=sh
# guest: haswell sapphirerapids alderlake alderlake-p lunarlake icelake icelake-vm sapphirerapids-vm timeout=300
# guest: zen3 zen4 zen5 timeout=300
# Regions and counter sets give the model's rates. A round is three instructions, and CPU 0 is a
# P-core.
# shellcheck source=../data/library.sh
. /job/data/library.sh
points() { between "$1" $(($2 - 1)) $(($2 + 1)) "$3"; }
counting() { run taskset 1 env EVENTS="$1" counting "$2" "$3"; }
marked() { in_regions --all-user "$1" "$2" -- marked "$3" "$4"; }

level_1=retiring,bad_speculation,frontend_bound,backend_bound
# Two CPUs share the model's clock, which adds to their counts but keeps their ratios.
case $GUEST_MODEL in
alderlake | lunarlake) in_user_space=0 percent=3 ;;
*) in_user_space=1 percent=1 ;;
esac

# rates WHAT INSTRUCTIONS CYCLES BRANCHES BRANCH-MISSES
rates() {
    near "$1: instructions" 3000000 "$2" $percent
    near "$1: cycles" $(($2 / 2)) "$3"
    near "$1: branches" $(($2 / 5)) "$4"
    near "$1: branch misses" $(($2 / 250)) "$5"
}

regions() {
    marked -e instructions,cycles,branches,branch-misses nested 100000
    rates "a region" "$(region inner instructions:u)" "$(region inner cycles:u)" \
        "$(region inner branches:u)" "$(region inner branch-misses:u)"
    near "the region around it" 6000000 "$(region outer instructions:u)" $percent
    equal "its status" counted "$(region outer instructions:u status)"

    marked -e instructions,cache-misses forks 200000
    near "a parent and its child" 2400000 "$(region worker instructions:u)" $percent
    if [ "$GUEST_MODEL" = sapphirerapids-vm ]; then
        equal "a filtered event" unavailable "$(region worker cache-misses:u status)"
    else
        near "their cache misses" $(($(region worker instructions:u) * 3 / 1000)) \
            "$(region worker cache-misses:u)"
    fi

    marked -M "$level_1" plain 500000
    for share in retiring=40 bad_speculation=10 frontend_bound=20 backend_bound=30; do
        points "${share%=*} in a region" "${share#*=}" "$(region loop "${share%=*}")"
    done
}

counter_sets() {
    counting instructions:u,cycles:u,branches:u,branch-misses:u differences 1000000
    rates "a set" "$(said count0)" "$(said count1)" "$(said count2)" "$(said count3)"
    equal "it is read in user space" $in_user_space "$(said user-space)"

    counting ipc,retiring,backend_bound values 5000000
    near "a set's IPC" 2 "$(said ipc 3)"
    points "its retiring" 40 "$(said retiring 3)"
    points "its backend_bound" 30 "$(said backend_bound 3)"
}

in_each_setup regions
in_each_setup counter_sets

if [ "$GUEST_MODEL" = sapphirerapids-vm ]; then
    marked -e instructions,r2d1 plain 1000
    equal "a region's zero that a filter may have caused" unavailable "$(region loop r2d1:u status)"
    counting instructions:u,r2d1:u totals 1000
    equal "a set's" "unavailable 3" "$(said r2d1:u) $(said read)"
fi
