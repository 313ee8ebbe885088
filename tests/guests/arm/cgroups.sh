# shellcheck shell=sh
# guest: neoverse-n1
# guest: neoverse-n1 kernel=6.1
# tally stat -G, also where the kernel's times stand still, or run on without the cgroup.

count() { run tally stat --csv "$@"; }

groups=$GUEST_TMP/cgroups
mkdir "$groups"
mount -t cgroup2 none "$groups"
echo +pids >"$groups/cgroup.subtree_control"
mkdir "$groups/busy" "$groups/idle"

one_turn='{instructions:u,cycles:u,r08:u,r11:u}'
turns="$one_turn,{instructions:k,cycles:k,r08:k,r11:k}"
rival='{instructions:k,cycles:k,r08:k,r11:k,r11:u}'

# These come first: a switch between cgroups while one is counted can leave its clock going.
for group in / busy; do
    echo $$ >"$groups/$group/cgroup.procs"
    count -G $group -e instructions:u,page-faults -- workload loop 1000000
    between "$group, from within" 2000000 2050000 "$(value_of instructions:u)"
    equal "$group: its status" counted "$(status_of instructions:u)"
    between "$group: a software event" 1 200 "$(value_of page-faults)"
    count -G $group -e "$turns" -- workload loop 50000000
    between "$group, by turns" 90000000 110000000 "$(value_of instructions:u)"
    equal "$group: their status" estimated "$(status_of instructions:u)"
    run tally stat -a -o "$GUEST_TMP/rival.csv" -e "$rival" -- \
        tally stat --csv -G $group -e "$one_turn" -- workload loop 50000000
    between "$group, by the kernel's turns" 90000000 110000000 "$(value_of instructions:u)"
    equal "$group: their status too" estimated "$(status_of instructions:u)"
    count -G $group -I 10 -e instructions:u -- workload loop 50000000
    between "$group: an interval" 1000000 50000000 "$(value_of instructions:u 'time=*' | head -n 1)"
done

echo $$ >"$groups/cgroup.procs"
in_busy="echo 0 >$groups/busy/cgroup.procs; exec"

# The kernel leaves a cgroup's clock going if counting ends while the cgroup is on the CPU.
leave_clock_going() { run sh -c "$in_busy tally stat -G busy -e page-faults -- sleep 0.02"; }

leave_clock_going
count -G busy -e instructions:u -- sh -c "sleep 0.05; $in_busy workload loop 1000000"
between "a cgroup that comes late" 2000000 2050000 "$(value_of instructions:u)"
equal "its absence is no wait for a counter" counted "$(status_of instructions:u)"
leave_clock_going
count -G busy -I 10 -e instructions:u,page-faults -- sleep 0.05
for event in instructions:u page-faults; do
    equal "one that never comes: $event" 0 "$(value_of $event 'time=*' | sort -u)"
    equal "its status: $event" counted "$(status_of $event 'time=*' | sort -u)"
done
leave_clock_going
count -G busy -e "$turns" -- sh -c "sleep 0.05; $in_busy workload loop 50000000"
between "late, by turns" 90000000 110000000 "$(value_of instructions:u)"
leave_clock_going
run tally stat -a -o "$GUEST_TMP/rival.csv" -e "$rival" -- \
    tally stat --csv -G busy -e "$one_turn" -- sh -c "sleep 0.05; $in_busy workload loop 50000000"
between "late, by the kernel's turns" 90000000 110000000 "$(value_of instructions:u)"
equal "a true wait still shows" estimated "$(status_of instructions:u)"

for events in instructions:u instructions:u,page-faults page-faults,instructions:u; do
    count -G busy,idle -e $events -- sh -c "$in_busy workload loop 1000000"
    between "a cgroup, $events" 2000000 2050000 "$(value_of instructions:u cgroup=busy)"
    equal "a switch is no wait for a counter" counted "$(status_of instructions:u cgroup=busy)"
    equal "an empty cgroup" 0 "$(value_of instructions:u cgroup=idle)"
done

count -G "busy,$groups" -e instructions:u -- sh -c "$in_busy workload loop 1000000"
between "a cgroup within one given by its path counts once" 2000000 2100000 "$(value_of instructions:u)"

count -G / -- true
lacks "idle time is not taken for busy time" cpus_used "$ERR"
count -G busy -- true
contains "other cgroups have none" cpus_used "$ERR"

rmdir "$groups/busy" "$groups/idle"
umount "$groups"
