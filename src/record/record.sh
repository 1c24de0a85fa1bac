# Sets function_graph up, passes its records on, and puts every setting back. It needs only a POSIX shell with busybox
# or toybox. The lines above say what to record. With $token set, fgraph reads the output, and stops this through stdin.

set -f
old_umask=$(umask)
umask 077
exec 4<&0
stop='' status=0 child='' helpers='' copier='' saved=0 state='' lacks=''

# Starts a part of the output. What follows belongs to it, up to the next.
part() { printf '%s %s\n' "$token" "$*"; }

refuse() {
  if [ -n "$token" ]; then part refused "$*"; else printf 'fgraph: %s\n' "$*" >&2; fi
  exit 1
}

# Not with the shell's read, which takes a byte at a time: tracefs makes some files anew for each, or ends them after one.
first_line() { line=$(head -n 1 "$1" 2> /dev/null); }

nap() { sleep "$1" 2> /dev/null || sleep "$((${1%.*} + 1))"; }

# ---- Can this kernel be traced?

find_tracefs() {
  for T in ${tracefs:-/sys/kernel/tracing /sys/kernel/debug/tracing}; do
    [ -e "$T/current_tracer" ] && return
    [ -d "$T" ] && [ ! -x "$T" ] && refuse "no permission to use $T; run this as root"
  done
  first_line /sys/kernel/security/lockdown
  case $line in *'[confidentiality]'*) refuse "$locked_down" ;; esac
  refuse "tracefs is not mounted; as root, run: mount -t tracefs tracefs /sys/kernel/tracing"
}

check_kernel() {
  locked_down='the kernel is locked down for confidentiality, which forbids tracing; boot with lockdown=integrity'
  find_tracefs
  [ -w "$T/current_tracer" ] || refuse "no permission to write to $T; run this as root, and not in a container"
  first_line "$T/available_tracers" || refuse "$locked_down"
  case $line in
    *function_graph*) ;;
    *) refuse "this kernel has no function_graph tracer; it needs CONFIG_FUNCTION_GRAPH_TRACER" ;;
  esac
  first_line "$proc/sys/kernel/ftrace_enabled"
  [ "$line" != 0 ] || refuse "function tracing is switched off; as root, run: sysctl kernel.ftrace_enabled=1"
  if [ "$form" = pages ] && ! head -n 2000 "$proc/kallsyms" 2> /dev/null | grep -q '^0*[1-9a-f][0-9a-f]* '; then
    refuse "the kernel hides its addresses (kptr_restrict), so a trace.dat would have no names; save text with -o FILE.txt"
  fi
}

# ---- The undo file. Each change is written into it before it is made, so it also serves after a SIGKILL.

claim_state() {
  folders=${state_folder:-/run /data/local/tmp /tmp /dev}
  for folder in $folders; do
    old=$folder/fgraph-record
    # Anybody can make one in /tmp, and root must never be told to run that.
    [ -O "$old" ] && [ ! -L "$old" ] || continue
    first_line "$old/pid"
    [ -n "$line" ] && kill -0 "$line" 2> /dev/null && refuse "another fgraph record is running, as pid $line"
    refuse "an earlier fgraph record was killed, and has left the tracer set up; to clear that, run: sh $old/undo"
  done
  for folder in $folders; do
    mkdir "$folder/fgraph-record" 2> /dev/null && state=$folder/fgraph-record && break
  done
  [ -n "$state" ] || refuse "cannot keep the old settings in any of $folders"
  echo $$ > "$state/pid"
  cat > "$state/undo" << 'END'
# Puts back what fgraph record has changed, the last change first.
cd "${0%/*}" || exit
step=0
while [ -e "step$((step + 1))" ]; do step=$((step + 1)); done
while [ $step -gt 0 ]; do
  { read -r action; IFS= read -r file; } < "step$step"
  case $action in
    write) cat "value$step" > "$file" ;;
    list) true > "$file" && while read -r item; do printf '%s\n' "$item" >> "$file"; done < "value$step" ;;
    rmdir) rmdir "$file" ;;
  esac || { echo "fgraph: could not restore $file" >&2; failed=1; }
  step=$((step - 1))
done
cd / && rm -r "${0%/*}"
exit "${failed:-0}"
END
}

# remember ACTION FILE, once its old value is in $state/value
remember() {
  saved=$((saved + 1))
  [ "$1" = rmdir ] || mv "$state/value" "$state/value$saved"
  printf '%s\n%s\n' "$1" "$2" > "$state/step$saved"
}

write() {
  { printf '%s\n' "$2" >> "$1"; } 2> /dev/null
}

# put FILE VALUE, for a file of one value that this kernel may lack
put() {
  [ -e "$1" ] || return 0
  first_line "$1"
  case $line in
    *\[*\]*) line=${line#*\[} && line=${line%%\]*} ;; # the clocks: [local] global
    *expanded:*) line=${line##* } && line=${line%\)} ;; # a buffer that was never used: 7 (expanded: 1408)
    none) line=0 ;; # an event's filter
  esac
  [ "$line" != "$2" ] || return 0
  printf '%s\n' "$line" > "$state/value"
  remember write "$1"
  { printf '%s\n' "$2" > "$1"; } 2> /dev/null || refuse "the kernel refuses $2 for $1; is another program reading the trace?"
}

# empty FILE, for a list that is then added to. A function's triggers outlive that, and so are not written again.
empty() {
  [ -e "$1" ] || return 0
  case $1 in */set_event) pattern='/^#/d' ;; *) pattern='/^#/d; /^no pid/d; /^[^:].*:/d; s/ \[.*//' ;; esac
  sed "$pattern" "$1" > "$state/value"
  remember list "$1"
  true > "$1"
}

finish() {
  trap '' INT TERM HUP PIPE USR1
  trap - EXIT
  kill $helpers $child $copier 2> /dev/null
  # The tracer cannot be changed while its pipe is open.
  [ -z "$copier" ] || wait "$copier" 2> /dev/null
  exec 5<&-
  [ -z "$state" ] || sh "$state/undo"
  [ -z "$token" ] || part restored 2> /dev/null
}

# ---- Setting up

# count FILES FIELD: the sum of a field of the CPUs' statistics
count() {
  sum=0
  for value in $(grep -h "^$2" $1); do [ "$value" = "$2" ] || sum=$((sum + value)); done
}

# in_use FOLDER: somebody is recording there, or has not read what was recorded
in_use() {
  first_line "$1/current_tracer" && tracer=$line
  first_line "$1/tracing_on" && is_on=$line
  if [ "$1" != "$I" ]; then
    # Of another buffer, only a graph depends on the settings that all share.
    [ "$tracer" = function_graph ] && [ "$is_on" = 1 ]
  else
    count "$stats" entries:
    { [ "$tracer" != nop ] || grep -q . "$1/set_event"; } && { [ "$is_on" = 1 ] || [ "$sum" -gt 0 ]; }
  fi
}

choose_buffer() {
  I=$T/instances/fgraph-$$
  remember rmdir "$I"
  if ! { mkdir "$I" && grep -q function_graph "$I/available_tracers"; } 2> /dev/null; then
    rmdir "$I" 2> /dev/null
    rm "$state/step$saved"
    saved=$((saved - 1)) I=$T
  fi
  set +f
  cpus=$(echo "$I"/per_cpu/cpu*) stats=$(echo "$I"/per_cpu/cpu*/stats)
  for folder in "$T" "$T"/instances/*; do
    [ "$force" != 1 ] && [ "$folder" != "$T/instances/fgraph-$$" ] && in_use "$folder" || continue
    refuse "$folder is in use, with the tracer $tracer; stop that and empty its trace, or use --force"
  done
  set -f
}

set_buffer_size() {
  if [ -z "$buffer_kb" ]; then
    # A board may have little memory, so all buffers together take at most an eighth of what is free.
    set -- $cpus
    free_kb=$(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo)
    buffer_kb=$((${free_kb:-65536} / 8 / $#))
    [ "$buffer_kb" -le 32768 ] || buffer_kb=32768
  fi
  first_line "$I/buffer_size_kb"
  if [ "$line" = X ]; then files=$cpus; else files=$I; fi
  for folder in $files; do put "$folder/buffer_size_kb" "$buffer_kb"; done
}

set_options() {
  for option in $options; do
    file=$I/options/${option%=*}
    [ -e "$file" ] || file=$T/options/${option%=*}
    put "$file" "${option#*=}"
  done
  for feature in retval args; do [ -e "$T/options/funcgraph-$feature" ] || lacks="$lacks $feature"; done
}

# add_functions FILE PATTERNS. A pattern that matches nothing would leave the filter empty, which means everything.
add_functions() {
  empty "$1"
  for pattern in $2; do
    # The compiler may have renamed it to foo.isra.0.
    write "$1" "$pattern.*" && matched=1 || matched=0
    write "$1" "$pattern" || [ $matched = 1 ] && continue
    [ -z "$token" ] || { part functions && cat "$T/available_filter_functions"; }
    refuse "$pattern matches no function that this kernel can trace"
  done
}

# threads_of PIDS
threads_of() {
  threads=''
  for pid in $1; do
    [ -d "/proc/$pid/task" ] || refuse "there is no task with pid $pid"
    threads="$threads $(ls "/proc/$pid/task")"
  done
}

set_tasks() {
  for file in set_ftrace_pid set_event_pid set_ftrace_notrace_pid set_event_notrace_pid; do empty "$I/$file"; done
  # Reading the trace must not add to it.
  threads_of "$$ $PPID"
  [ ! -e "$I/set_event_notrace_pid" ] || write "$I/set_event_notrace_pid" "$threads"
  if [ "$all_tasks" = 1 ]; then
    [ ! -e "$I/set_ftrace_notrace_pid" ] || write "$I/set_ftrace_notrace_pid" "$threads"
    return
  fi
  threads_of "$pids $command_pid"
  write "$I/set_ftrace_pid" "$threads" || refuse "the kernel refuses the pids in $I/set_ftrace_pid"
  [ -z "$events" ] || write "$I/set_event_pid" "$threads"
}

set_events() {
  empty "$I/set_event"
  for event in sched:sched_switch sched:sched_waking sched:sched_wakeup sched:sched_wakeup_new; do
    write "$I/set_event" "$event" || [ "$event" != sched:sched_switch ] || lacks="$lacks sched"
  done
  for event in $events; do
    write "$I/set_event" "$event" && continue
    [ -z "$token" ] || { part events && cat "$T/available_events"; }
    refuse "$event matches no event of this kernel"
  done
  # Without return values, only the exit events say which calls failed. The scheduler's events are wanted of all tasks,
  # so these get a filter of their own. A command's children have higher pids than it.
  exits=$I/events/raw_syscalls/sys_exit
  [ "$needs_results" = 1 ] && [ ! -e "$T/options/funcgraph-retval" ] && [ "$all_tasks" != 1 ] && [ -e "$exits" ] || return 0
  filter=${command_pid:+"common_pid >= $command_pid"}
  for thread in $threads; do filter="${filter:+$filter || }common_pid == $thread"; done
  [ ${#filter} -lt 4000 ] || return 0
  put "$exits/filter" "$filter"
  write "$I/set_event" raw_syscalls:sys_exit
}

set_up() {
  put "$I/tracing_on" 0
  put "$I/current_tracer" nop
  put "$T/tracing_thresh" 0
  put "$T/max_graph_depth" "$depth"
  put "$I/trace_clock" local
  [ -z "$cpu_mask" ] || put "$I/tracing_cpumask" "$cpu_mask"
  add_functions "$T/set_graph_function" "$functions"
  add_functions "$T/set_graph_notrace" "$notrace"
  empty "$I/set_ftrace_filter"
  empty "$I/set_ftrace_notrace"
  set_options
  set_buffer_size
  set_tasks
  set_events
  put "$I/current_tracer" function_graph
  true > "$I/trace"
}

# ---- Reading. An empty buffer would block its reader, so each read asks for no more than must be there.

# copy BYTES COUNT, from descriptor 5. It runs in the background so that signals are heard meanwhile.
copy() {
  dd bs="$1" count="$2" <&5 2> /dev/null &
  copier=$!
  until wait $copier; do
    [ $? -gt 128 ] && kill -0 $copier 2> /dev/null || [ -n "$stop" ] || exit 141
    kill -0 $copier 2> /dev/null || break
  done
  copier=''
}

# drain LEAST: passes on a part of each buffer that has that many records, and sets $left to how many there were.
drain() {
  left=0
  if [ "$form" = text ]; then
    count "$stats" entries:
    left=$sum
    # One read gives at most 8 KiB of text, which is never more records than this.
    [ $sum = 0 ] || copy 65536 $((sum / 400 + 1))
    return
  fi
  # Each word is FOLDER/stats:COUNT.
  for word in $(grep '^entries:' $stats /dev/null | sed 's/entries: *//'); do
    folder=${word%/*} sum=${word##*:}
    [ "$sum" -ge "$1" ] || continue
    left=$((left + sum))
    part pages "${folder##*cpu}"
    # No record is shorter than 12 bytes.
    copy "$page_bytes" $((sum / (page_bytes / 12) + 1)) 5< "$folder/trace_pipe_raw"
  done
}

is_over() {
  read -r line < "$I/tracing_on"
  [ -z "$stop" ] && [ "$line" = 1 ] || return 0
  if [ -n "$child" ]; then
    ! kill -0 "$child" 2> /dev/null
    return
  fi
  # fgraph itself says when a command that it has started is over.
  [ -z "$command_pid" ] || return 1
  for pid in $pids; do [ ! -d "/proc/$pid" ] || return 1; done
  [ -n "$pids" ]
}

record() {
  until is_over; do
    drain 1000
    [ $left -ge 4000 ] || nap 0.1
  done
  echo 0 > "$I/tracing_on"
  before=-1
  while drain 1 && [ $left != 0 ] && [ $left != $before ]; do before=$left; done
}

send_file() {
  [ -r "$2" ] || return 0
  part "$1"
  cat "$2"
}

# What a trace.dat needs beside the pages.
describe() {
  part elf
  dd if=/proc/self/exe bs=6 count=1 2> /dev/null
  part uname
  echo "$(uname -s) $(uname -n) $(uname -r) $(uname -m)"
  part page-bytes "$page_bytes"
  send_file header_page "$I/events/header_page"
  send_file header_event "$I/events/header_event"
  for name in $(ls "$T/events/ftrace"); do send_file "format ftrace" "$T/events/ftrace/$name/format"; done
  for event in $(cat "$I/set_event"); do send_file "format ${event%:*}" "$T/events/${event%:*}/${event#*:}/format"; done
  for folder in $cpus; do send_file "stats ${folder##*cpu}" "$folder/stats"; done
  send_file printk_formats "$T/printk_formats"
  send_file saved_cmdlines "$T/saved_cmdlines"
  send_file kallsyms "$proc/kallsyms"
  [ ! -e "$T/options/funcgraph-args" ] || send_file btf /sys/kernel/btf/vmlinux
}

# fgraph says "stop" for an orderly end. If it is gone, stdin ends; if its connection is, the heartbeat does.
listen() {
  {
    while read -r word; do
      if [ "$word" = stop ]; then kill -USR1 $$; else true > "$state/heartbeat"; fi
    done
    kill $$
  } <&4 > /dev/null 2>&1 5<&- &
  helpers="$helpers $!"
  [ -n "$heartbeat" ] || return 0
  { while sleep "$heartbeat" && rm "$state/heartbeat"; do :; done; kill $$; } < /dev/null > /dev/null 2>&1 4<&- 5<&- &
  helpers="$helpers $!"
}

# ---- The run. "$@" is the command, if this is to start one.

proc=${proc:-/proc}
trap finish EXIT
trap 'stop=1' INT USR1
trap 'exit 143' TERM
trap 'exit 129' HUP
trap 'exit 141' PIPE
check_kernel
claim_state
[ -z "$token" ] || { part started && listen; }
choose_buffer
if [ $# -gt 0 ]; then
  # It waits until the kernel knows its pid.
  mkfifo "$state/start"
  (umask "$old_umask" && read -r _ < "$state/start" && exec "$@") < /dev/null >&2 4<&- &
  child=$! command_pid=$!
fi
set_up

first_line "$I/buffer_subbuf_size_kb"
if [ -n "$line" ]; then
  page_bytes=$((line * 1024))
else
  page_bytes=$(($(sed -n 's/.* data;.*offset:\([0-9]*\);.*size:\([0-9]*\);.*/\1 + \2/p' "$I/events/header_page")))
fi
[ "$form" != text ] || exec 5< "$I/trace_pipe"
put "$I/tracing_on" 1
[ -z "$token" ] || part recording
[ "$form" != text ] || echo '# tracer: function_graph'
[ -z "$child" ] || [ -n "$stop" ] || echo > "$state/start"
if [ -n "$seconds" ]; then
  { nap "$seconds" && kill -USR1 $$; } < /dev/null > /dev/null 2>&1 4<&- 5<&- &
  helpers="$helpers $!"
fi
record

if [ -n "$child" ] && ! kill -0 "$child" 2> /dev/null; then
  wait "$child"
  status=$? child=''
fi
[ "$form" != pages ] || describe
count "$stats" overrun:
if [ -n "$token" ]; then
  part ended "$status" "$sum" "$buffer_kb" $lacks
elif [ $sum != 0 ]; then
  echo "fgraph: $sum records were lost; make this script with a greater --buffer, or trace less with -F, -N or -D" >&2
fi
exit "$status"
