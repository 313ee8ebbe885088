# shellcheck shell=sh
# guest: icelake icelake-vm sapphirerapids-vm alderlake alderlake-p lunarlake zen4
# guest: haswell smt=2
# tests/doubles/pmu.c must open and refuse what Linux's driver does.

pmus=/sys/bus/event_source/devices host=$GUEST_TMP/host
data/record-host >"$host"

# repeated N EVENT
repeated() { yes "$2" | head -n "$1" | xargs | tr ' ' ,; }

groups() {
    echo 1:2 77:1 0:0 0:7 0:9 3:0x10000 3:0x200 0:0,0:1:D 1:2,0:0 0:0,1:2
    cat $pmus/cpu*/type | while read -r type; do
        echo "$type:0xc0" "0@$type:0xc0" "$type:0x1b7" "$type:0x12a" "4:0xc4,$type:0xc5"
        [ ! -e /sys/devices/system/cpu/cpu1 ] || echo "1@$type:0xc0"
        for count in 4 5 6 7 8 9 10 11; do
            repeated $count "$type:0xc4"
            echo "$type:0xc0,$type:0x3c,$(repeated $count "$type:0xc4")"
        done
    done
    if grep -q GenuineIntel /proc/cpuinfo; then echo 0:1:p 0:1:sp 0:1:sppp; fi
    if [ -e $pmus/cpu/events/slots ] || [ -e $pmus/cpu_core/events/slots ]; then
        echo 4:0x8000 4:0xc0,4:0x8000 4:0x400,4:0x8000,4:0x8300 4:0x400,4:0x8000:s 4:0x1000400
        echo "4:0x400,4:0x8000,$(repeated 8 4:0xc4)"
    fi
    if [ -e $pmus/power ]; then
        power=$(cat $pmus/power/type):2
        echo "$power" "0@$power" "0@$power:u" "0@$power:s" "0@0:0,$power" "0@$power,1:2"
    fi
    tsc=$(cat $pmus/msr/type):0
    echo "$tsc" "$tsc:u" "0:0,$tsc"
}

groups | xargs open_groups >"$GUEST_TMP/driver"
groups | xargs env TALLY_HOST="$host" LD_PRELOAD=/job/doubles/pmu.so open_groups >"$GUEST_TMP/double"
between "the driver refuses some" 8 80 "$(grep -vc ' 0$' "$GUEST_TMP/driver")"
between "and opens others" 5 80 "$(grep -c ' 0$' "$GUEST_TMP/driver")"
equal "the double agrees" "" "$(diff -U 0 "$GUEST_TMP/driver" "$GUEST_TMP/double")"
