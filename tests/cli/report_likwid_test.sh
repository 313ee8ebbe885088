# shellcheck shell=bash
# tally report on the output of likwid-perfctr and likwid-mpirun.

write_group() {
    cat <<'END'
--------------------------------------------------------------------------------
CPU name:	Intel(R) Xeon(R) Gold 6132 CPU @ 2.60GHz
--------------------------------------------------------------------------------
the program's | own | 12
Group 1: MEM
+-----------------------+---------+------------+------------+
|         Event         | Counter | HWThread 0 | HWThread 4 |
+-----------------------+---------+------------+------------+
|   INSTR_RETIRED_ANY   |  FIXC0  |       1000 |       3000 |
| CPU_CLK_UNHALTED_CORE |  FIXC1  |       2000 |       6000 |
|     PWR_PKG_ENERGY    |   PWR0  |    50.1250 |          0 |
|      CAS_COUNT_RD     | MBOX0C0 |   15625000 |          0 |
|      CAS_COUNT_WR     | MBOX0C1 |   15625000 |          0 |
|      CAS_COUNT_RD     | MBOX1C0 |   46875000 |          0 |
|      CAS_COUNT_WR     | MBOX1C1 |      -     |      -     |
|       TEMP_CORE       |   TMP0  |         50 |         60 |
+-----------------------+---------+------------+------------+

+----------------------------+---------+------+------+------+------+
|            Event           | Counter |  Sum |  Min |  Max |  Avg |
+----------------------------+---------+------+------+------+------+
|   INSTR_RETIRED_ANY STAT   |  FIXC0  | 4000 | 1000 | 3000 | 2000 |
+----------------------------+---------+------+------+------+------+

+---------------------+------------+------------+
|        Metric       | HWThread 0 | HWThread 4 |
+---------------------+------------+------------+
| Runtime (RDTSC) [s] |     2.0000 |     2.0000 |
|         CPI         |          2 |          2 |
+---------------------+------------+------------+

+--------------------------+--------+--------+--------+--------+
|          Metric          |   Sum  |   Min  |   Max  |   Avg  |
+--------------------------+--------+--------+--------+--------+
| Runtime (RDTSC) [s] STAT | 4.0000 | 2.0000 | 2.0000 | 2.0000 |
+--------------------------+--------+--------+--------+--------+
END
}

test_threads_and_memory_channels_add_up_as_text_and_as_csv() {
    write_group >likwid.txt
    sed -n '/^Group/s/.*/TABLE,Group 1 Raw,MEM,8,,/p; /^|/{s/^| *//; s/ *| */,/gp}' likwid.txt >likwid.csv
    for file in likwid.txt likwid.csv; do
        tally report --json --cpu skylakex -M ipc,memory_bandwidth,package_power $file >result.json
        expect_json result.json '[.counts[].value] == [4000, 8000, 50.125, 62500000, 15625000, null] and .seconds == 2'
        expect_json result.json '[.metrics[].value] == [0.5, 2.5, 25.0625]'
        expect_json result.json '.cpus[1] | .cpu == 4 and [.counts[].value] == [3000, 6000, null, null, null, 60]'
    done
    tally report --json likwid.txt >result.json
    expect_equal "$(metric_of result.json ipc)" 0.5
}

test_groups_are_not_added_up() {
    { write_group && write_group | sed 's/Group 1/Group 2/; s/ 3000 / 5000 /'; } >likwid.txt
    tally report --json likwid.txt >result.json
    expect_json result.json '[., .runs[] | .counts[0].value] == [4000, 4000, 6000]'
}

test_regions_keep_their_calls_and_times() {
    printf 'TABLE,Region %s,Group 1 Raw,CPI,2
Region Info,HWThread 0,HWThread 1,
RDTSC Runtime [s],1.500000,2.000000,
call count,3,4,
Event,Counter,HWThread 0,HWThread 1
INSTR_RETIRED_ANY,FIXC0,%s,1.234568e+07
' solve 100 'io, Group 2' 200 >likwid.csv
    tally report --json likwid.csv >result.json
    expect_json result.json '[.regions[] | .name, .calls, .seconds, .counts[0].value] ==
        ["solve", 7, 2, 12345780, "io, Group 2", 7, 2, 12345880] and .counts[0].value == null'
}

test_ranks_of_likwid_mpirun_add_up() {
    printf '%s\n' 'Group: 1' '| Event | Counter | n1:0:0 | n2:1:0 |' '| Runtime (RDTSC) [s] | TSC | 1.5 | 2.5 |' \
        '| INSTR_RETIRED_ANY | FIXC0 | 5 | 6 |' >likwid.txt
    tally report --json likwid.txt >result.json
    expect_json result.json '[.counts[].value] == [11] and .seconds == 2.5'
}

test_a_cut_row_and_a_timeline_are_refused() {
    write_group | sed -n '1,10{s/ *6000 |//;p}' >likwid.txt
    expect_exit 125 tally report likwid.txt
    expect_text err 'likwid.txt:10: the row has not as many cells'
    printf '# HWThreads|0\n# GID|MetricsCount|CpuCount|Total runtime [s]|CPI\n1,1,1,0.5,2.0\n' >timeline.txt
    expect_exit 125 tally report timeline.txt
    expect_text err 'holds ratios'
}
