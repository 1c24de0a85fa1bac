#!/bin/sh
# Records the puzzles into /out. Run it as root in a throw-away machine with two CPUs, an ext4 file system on /mnt,
# and workloads.c built as `workloads`. The recordings here are from Debian's Linux 6.12 under QEMU.
# refreshed.txt.gz and blocked.txt.gz are the work.txt and program.txt of test/guest/inside.sh, which `fgraph record` wrote.
cd /sys/kernel/tracing || exit
echo 20000 > buffer_size_kb
echo function_graph > current_tracer
echo 1 > options/funcgraph-abstime
echo 1 > options/funcgraph-proc

# record NAME FUNCTIONS EVENTS
record() {
  echo 0 > tracing_on
  echo "$2" > set_graph_function
  echo "$3" > set_event
  echo > trace
  echo 1 > tracing_on
  workloads "$1"
  echo 0 > tracing_on
  gzip -9 < trace > "/out/$1.txt.gz"
}

scheduler='sched:sched_switch sched:sched_waking sched:sched_wakeup'
record starved __x64_sys_clock_nanosleep "$scheduler"
record evicted __x64_sys_pread64 "$scheduler"
record flocked '__x64_sys_flock __x64_sys_clock_nanosleep' "$scheduler"
record hungup __sys_sendto syscalls:sys_exit_sendto
record occupied do_rmdir raw_syscalls:sys_exit
