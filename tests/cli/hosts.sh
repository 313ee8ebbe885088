# shellcheck shell=bash
# Recordings of machines that are not here, for TALLY_HOST.

PMUS=/sys/bus/event_source/devices
CPUS=/sys/devices/system/cpu

# topology CORES SOCKET-ID...: each socket gets CORES cores of two threads, numbered as Intel does.
topology() {
    local cores=$((($# - 1) * $1)) sockets=("${@:2}") cpu
    echo "$CPUS/online:0-$((2 * cores - 1))"
    for ((cpu = 0; cpu < 2 * cores; cpu++)); do
        echo "$CPUS/cpu$cpu/topology/physical_package_id:${sockets[cpu % cores / $1]}"
        echo "$CPUS/cpu$cpu/topology/thread_siblings_list:$((cpu % cores)),$((cpu % cores + cores))"
    done
}

# haswell CORES: two sockets, with memory controllers and energy counters.
haswell() {
    cat "$SOURCE/tests/hosts/corei7_haswell_4770.txt"
    topology "$1" 0 4000
    local unit
    for unit in 0 1; do
        sed "s|^|$PMUS/uncore_imc_$unit/|" <<END
type:2$unit
cpumask:0,$1
format/event:config:0-7
format/umask:config:8-15
events/cas_count_read:event=0x04,umask=0x03
events/cas_count_read.scale:6.103515625e-5
events/cas_count_read.unit:MiB
END
    done
    sed "s|^|$PMUS/power/|" <<END
type:30
cpumask:0,$1
format/event:config:0-7
events/energy-pkg:event=0x02
events/energy-pkg.scale:2.5e-1
events/energy-pkg.unit:Joules
END
}

# An Alder Lake whose P cores are CPUs 0-3, of type 4, and whose E cores are 4-5, of type 10.
hybrid() {
    local recording=$SOURCE/tests/hosts/corei7_haswell_4770.txt
    grep '^cpuid/0x0000000[0a]' "$recording" | sed 's/eax=0x0000000d/eax=0x00000020/'
    echo "cpuid/0x00000001:eax=0x00090672 ebx=0x00010800 ecx=0x7ffaf3bf edx=0xbfebfbff"
    grep /format/ "$recording" | sed 's|/cpu/|/cpu_core/|p; s|/cpu_core/|/cpu_atom/|'
    printf "$PMUS/%s\n" cpu_core/type:4 cpu_core/cpus:0-3 cpu_atom/type:10 cpu_atom/cpus:4-5
    topology 3 0
}

icelake() {
    cat "$SOURCE/tests/hosts/corei7_icelake_u.txt"
    topology 1 0
}
