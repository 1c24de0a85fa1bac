#!/bin/sh
# Runs as root in a throw-away machine, and never anywhere else. test/guest/run starts it. Each check prints one line.
exec > /mnt/out/log 2>&1
T=/sys/kernel/tracing
cd /tmp || exit
check() { name=$1; shift; if "$@"; then echo "ok $name"; else echo "FAILED $name"; tail -n 5 out err; fi; }
wanted() { case " $(cat /mnt/parts) " in *" $1 "*) ;; *) return 1 ;; esac; }

settings() {
  cd $T || exit
  ls instances /run /tmp /dev 2> /dev/null | grep fgraph
  grep '' current_tracer tracing_on tracing_thresh max_graph_depth trace_clock tracing_cpumask buffer_size_kb \
    set_graph_* set_ftrace_* set_event set_event_*pid events/raw_syscalls/sys_exit/filter options/* per_cpu/*/buffer_size_kb \
    events/sched/*/trigger events/timer/*/trigger synthetic_events kprobe_events
  cd /tmp || exit
}
is_restored() { settings > after; diff before after; }
is_mkdir_tree() { grep -q '^do_mkdirat(.*) <' out && grep -q '^  filename_create(.*) <' out && grep -q '^    ext4_mkdir' out && [ "$(grep -c '^do_mkdirat' out)" = 1 ]; }
await() { for _ in $(seq 600); do "$@" && return; sleep 0.2; done; return 1; }
is_recording() { grep -qs . /*/fgraph-record/job; }
is_cleared() { ! ls /run /tmp /dev 2> /dev/null | grep -q fgraph-record; }

# None of these is the default.
echo 0 > $T/tracing_on
echo 2000 > $T/buffer_size_kb
echo 900 > $T/per_cpu/cpu1/buffer_size_kb
echo global > $T/trace_clock
echo vfs_statx > $T/set_graph_function
echo ext4_mkdir > $T/set_graph_notrace
echo 'ext4_sync*' > $T/set_ftrace_filter
echo filename_create > $T/set_ftrace_notrace
echo 1 > $T/set_ftrace_pid
echo 1 > $T/set_event_pid
echo 2 > $T/max_graph_depth
echo 50 > $T/tracing_thresh
echo kmem:kfree > $T/set_event
echo 'ret == 7' > $T/events/raw_syscalls/sys_exit/filter
echo 0 > $T/options/funcgraph-duration
echo 1 > $T/options/sym-offset
settings > before

if wanted script; then
  sh /mnt/mkdir.sh > /mnt/out/script.txt 2> err
  check "the script makes its folder, whose name is data" test -d "/mnt/it's \$(made)"
  check "the script restores" is_restored
fi

if wanted local; then
  fgraph record -F do_mkdirat -- sh -c 'mkdir /mnt/local; exit 7' > out 2> err
  check "the command's status is passed on" test $? = 7
  check "the local way gives the tree" is_mkdir_tree
  check "success restores" is_restored
  cat err
fi

# saves NAME WORDS...: records into /mnt/out/NAME, which test/guest/run then questions
saves() {
  file=$1
  shift
  fgraph record -o "/mnt/out/$file" "$@" > out 2> err
  cat err
  check "recording $file restores" is_restored
}

if wanted causes; then
  saves lock.dat -F __x64_sys_pwrite64 -- workloads appended
  saves work.dat -F vmstat_refresh -- workloads refreshed
  saves work.txt -F vmstat_refresh -- workloads refreshed
  saves failure.dat -F do_rmdir -- workloads occupied
fi

if wanted callers; then
  saves callers.dat -C filename_create -- mkdir /mnt/called
  fgraph record -C '*' -- true > out 2> err
  check "stacks for all functions are refused" grep -q 'between 1 and 50 functions' err
  check "that refusal restores" is_restored
fi

if wanted stuck; then
  sleep 600 &
  saves stuck.dat -F do_mkdirat -p $! --for 1s
  kill $!
fi

if wanted program; then
  fgraph why -- workloads blocked > out 2> err
  cat out err
  check "why finds the planted cause of a program" grep -q '^workloads-[0-9]* took .*keeper-[0-9]*, which slept 30 times' out
  kept=$(sed -n 's/^The recording is in \(.*\)\. To look inside: .*/\1/p' out)
  check "its recording is kept" mv "$kept" /mnt/out/program.dat
  rmdir "${kept%/*}"
  check "why restores" is_restored
  eval "$(sed -n 's/.* To look inside: //p' out)" > out 2> err
  cat out err
  check "its last line looks inside" grep -q '^__x64_sys_clock_nanosleep took' out
  rm -r /tmp/fgraph-??????
  sh /mnt/no-calls.sh > /mnt/out/program.txt 2> err
  check "the script without calls restores" is_restored
fi

if wanted deadlock; then
  # This log is on the filesystem that freezes.
  workloads deadlocked > /dev/null 2>&1 &
  sleep 3
  fgraph why --for 1s > out 2> err
  fsfreeze --unfreeze /mnt
  wait $!
  rm -r /tmp/fgraph-??????
  cat out err
  check "a deadlock from before the recording is found" grep -q '^2 tasks never ran.*deadlock' out
  check "with the stack of the writer" grep -q 'vfs_write.*frozen filesystem' out
  check "and that of the freezer" grep -q 'in .*lseek' out
fi

if wanted flight; then
  saves flight.dat --only -F __x64_sys_poll --when 'time>700ms' --count 1 --buffer 256K -- workloads polled
  check "the slow call among a million is caught" grep -q 'ends with the call that fitted' err
  saves sought.dat -F __x64_sys_lseek --when 'ret<0' --count 1 -- workloads sought
  saves int-error.dat -F vfs_open --when 'ret==-ENXIO' --count 1 -- sh -c 'mknod /tmp/none c 77 77; cat /tmp/none; true'
  check "an int's error stops the buffer" grep -q 'ends with the call that fitted' err
  sh /mnt/refused.sh > /mnt/out/refused.txt 2> err
  check "the script that waits for an error restores" is_restored
fi

if wanted ssh; then
  mkdir -p /etc /root/.ssh
  echo 'root::0:0::/root:/bin/sh' > /etc/passwd
  ifconfig lo up
  dropbearkey -t ed25519 -f /etc/key | grep ^ssh > /root/.ssh/authorized_keys
  chmod go-w /root / && dropbear -r /etc/key -p 127.0.0.1:22
  printf '#!/bin/sh\nexec dbclient -y -y -i /etc/key "$@"\n' > /bin/ssh && chmod +x /bin/ssh
  fgraph record --ssh 127.0.0.1 -F do_mkdirat -- mkdir '/mnt/over ssh' > out 2> err
  check "ssh gives the tree" is_mkdir_tree
  check "ssh restores" is_restored
  fgraph record --ssh 127.0.0.1 -F do_mkdirat -- sleep 600 > out 2> err &
  await is_recording && killall -9 dbclient
  wait $!
  check "a dropped connection is an error" test $? = 1
  await is_cleared
  check "a dropped connection restores" is_restored
fi

if wanted endings; then
  fgraph record -F do_mkdirta -- true > out 2> err
  check "an unknown function is refused, with near names" grep -q 'matches no function.*did you mean do_mkdirat' err
  check "an error restores" is_restored
  for signal in INT TERM; do
    fgraph record -F do_mkdirat -- sh -c 'mkdir /mnt/$0; exec sleep 600' $signal > out 2> err &
    await test -d /mnt/$signal && kill -$signal $!
    wait $!
    echo "status $?"
    check "SIG$signal gives the tree" is_mkdir_tree
    check "SIG$signal restores" is_restored
  done
  check "the command has ended too" test -z "$(pidof sleep)"
  fgraph record -F vfs_write -- sh -c 'while echo > /dev/null; do sleep 0.1; done' 2> err | head -n 3 > out
  check "a closed pipe restores" is_restored
  sh -c 'while sleep 0.3; do mkdir /mnt/again; rmdir /mnt/again; done' &
  fgraph record -F do_mkdirat -p $! --when 'time>1us' --count 1 > out 2> err
  kill $!
  check "-p with --count gives one tree" is_mkdir_tree
  check "--count restores" is_restored

  fgraph record -F do_mkdirat > out 2> err &
  await is_recording && shell=$(cat /run/fgraph-record/pid)
  # Any one of them that lived would restore.
  kill -9 $! $(grep -ls "^PPid:.$shell\$" /proc/[0-9]*/status | cut -d / -f 3) "$shell"
  fgraph record -F do_mkdirat -- true > out 2> err
  check "after SIGKILL the next run says how to clear up" grep -q 'run: sh .*undo' err
  sh -c "$(sed 's/.*run: //' err)"
  check "and that restores" is_restored

  echo function_graph > $T/current_tracer && echo 1 > $T/tracing_on && settings > before
  fgraph record -F do_mkdirat -- true > out 2> err
  check "another's tracer is left alone" grep -q 'is in use.*--force' err
  fgraph record --force -F do_mkdirat --no-irqs --cpu 0-1 -e ext4:ext4_request_inode -o /mnt/out/forced.txt -- mkdir /mnt/forced > out 2> err
  check "--force records, with the event" grep -q ext4_request_inode /mnt/out/forced.txt
  check "--force restores" is_restored
  echo nop > $T/current_tracer
fi

if wanted recipes; then
  for file in set_graph_notrace set_ftrace_filter set_ftrace_notrace set_ftrace_pid set_event_pid set_event; do echo > $T/$file; done
  echo 0 > $T/max_graph_depth && echo 0 > $T/tracing_thresh && echo 1 > $T/options/funcgraph-duration
  for recipe in /mnt/recipes/*; do
    sh -e "$recipe" > out 2> err
    check "the manual's recipe ${recipe##*/} runs" test $? = 0
  done
  echo do_mkdirat > $T/set_graph_function && echo function_graph > $T/current_tracer && echo 1 > $T/tracing_on
  while sleep 1; do mkdir /mnt/piped && rmdir /mnt/piped; done &
  dd bs=65536 if=$T/trace_pipe 2> /dev/null | fgraph -F do_mkdirat --count 1 > out 2> err
  check "trace_pipe through a pipe gives the tree" is_mkdir_tree
  kill $!
fi
echo finished
