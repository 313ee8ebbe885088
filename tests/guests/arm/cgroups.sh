# shellcheck shell=sh
# guest: neoverse-n1
# tally stat -G, also on a CPU that never leaves the cgroup, where the kernel's times stand still.

count() { run tally stat --csv "$@"; }

groups=$GUEST_TMP/cgroups
mkdir "$groups"
mount -t cgroup2 none "$groups"
echo +pids >"$groups/cgroup.subtree_control"
mkdir "$groups/busy" "$groups/idle"

# These come first: a switch between cgroups while one is counted can leave its clock going.
turns='{instructions:u,cycles:u,r08:u,r11:u},{instructions:k,cycles:k,r08:k,r11:k}'
for group in / busy; do
    echo $$ >"$groups/$group/cgroup.procs"
    count -G $group -e instructions:u,page-faults -- workload loop 1000000
    between "$group, from within" 2000000 2050000 "$(value_of instructions:u)"
    equal "$group: its status" counted "$(status_of instructions:u)"
    between "$group: a software event" 1 200 "$(value_of page-faults)"
    count -G $group -e "$turns" -- workload loop 50000000
    between "$group, by turns" 90000000 110000000 "$(value_of instructions:u)"
    equal "$group: their status" estimated "$(status_of instructions:u)"
    run tally stat -a -o "$GUEST_TMP/rival.csv" -e '{instructions:k,cycles:k,r08:k,r11:k,r11:u}' -- \
        tally stat --csv -G $group -e '{instructions:u,cycles:u,r08:u,r11:u}' -- workload loop 50000000
    between "$group, by the kernel's turns" 90000000 110000000 "$(value_of instructions:u)"
    equal "$group: their status too" estimated "$(status_of instructions:u)"
    count -G $group -I 10 -e instructions:u -- workload loop 50000000
    between "$group: an interval" 1000000 50000000 "$(value_of instructions:u 'time=*' | head -n 1)"
done

echo $$ >"$groups/cgroup.procs"
count -G busy,idle -e instructions:u -- sh -c "echo 0 >$groups/busy/cgroup.procs; exec workload loop 1000000"
between "a cgroup" 2000000 2050000 "$(value_of instructions:u cgroup=busy)"
equal "an empty cgroup" 0 "$(value_of instructions:u cgroup=idle)"

count -G "busy,$groups" -e instructions:u -- sh -c "echo 0 >$groups/busy/cgroup.procs; exec workload loop 1000000"
between "a cgroup within one given by its path counts once" 2000000 2100000 "$(value_of instructions:u)"

count -G / -- true
lacks "idle time is not taken for busy time" cpus_used "$ERR"
count -G busy -- true
contains "other cgroups have none" cpus_used "$ERR"

rmdir "$groups/busy" "$groups/idle"
umount "$groups"
