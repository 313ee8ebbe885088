# shellcheck shell=bash
# Machines that are not here, for TALLY_HOST. tests/guests/record-hosts makes the recordings.

PMUS=/sys/bus/event_source/devices
CPUS=/sys/devices/system/cpu

# recorded NAME: without the recording user's permissions, which are each test's to choose.
recorded() { grep -v ^/proc/ "$SOURCE/tests/hosts/$1.txt"; }

# topology CORES SOCKET-ID...: each socket gets CORES cores of two threads, numbered as Intel does.
topology() {
    local cores=$((($# - 1) * $1)) sockets=("${@:2}") cpu
    echo "$CPUS/online:0-$((2 * cores - 1))"
    for ((cpu = 0; cpu < 2 * cores; cpu++)); do
        echo "$CPUS/cpu$cpu/topology/physical_package_id:${sockets[cpu % cores / $1]}"
        echo "$CPUS/cpu$cpu/topology/thread_siblings_list:$((cpu % cores)),$((cpu % cores + cores))"
    done
}

# The guest has no Intel uncore, so this follows Linux's uncore_snbep.c.
memory_controllers() {
    local unit
    for unit in 0 1; do
        sed "s|^|$PMUS/uncore_imc_$unit/|" <<END
type:2$unit
cpumask:$1
format/event:config:0-7
format/umask:config:8-15
events/cas_count_read:event=0x04,umask=0x03
events/cas_count_read.scale:6.103515625e-5
events/cas_count_read.unit:MiB
END
    done
}

# haswell CORES: widened to two sockets of that many cores. Its power PMU has type 30.
haswell() {
    recorded haswell | grep -v "^$CPUS/\(cpu[0-9]\|online\)\|/power/\(type\|cpumask\)"
    topology "$1" 0 4000
    printf "$PMUS/power/%s\n" type:30 "cpumask:0,$1"
    memory_controllers "0,$1"
}

# An Alder Lake whose P cores are CPUs 0-3, of type 4, and whose E cores are 4-5, of type 10.
hybrid() { recorded alderlake | sed '/\/type:/ { s/:10$/:31/; /cpu_atom/ s/:.*/:10/; }'; }

icelake() { recorded icelake; }
