# Sets function_graph up, passes its records on, and puts every setting back. It needs only a POSIX shell with busybox
# or toybox. The lines above say what to record. With $token set, fgraph reads the output, and stops this through stdin.
#
# The main shell must not use `read`, which in busybox 1.38 spins for ever once a trap has run. Values go to tracefs by
# `echo`, as toybox's printf writes the newline apart.

set -f
old_umask=$(umask)
umask 077
exec 4<&0
stop='' status=0 child='' helpers='' watcher='' copier='' sleeper='' saved=0 state='' remarks='' B='' measure=entries:

# Starts a part of the output. What follows belongs to it, up to the next.
part() { printf '%s %s\n' "$token" "$*"; }

# refuse MESSAGE [STATUS]
refuse() {
  if [ -n "$token" ]; then part refused "${2:-1}" "$1"; else printf 'fgraph: %s\n' "$1" >&2; fi
  exit "${2:-1}"
}

# The shell's read takes a byte at a time: tracefs makes some files anew for each, or ends them after one.
first_line() { line=$(head -n 1 "$1" 2> /dev/null); }

nap() { sleep "$1" 2> /dev/null || sleep "$((${1%.*} + 1))"; }

# expand PATTERN...: sets $found to the files that there are
expand() {
  found=''
  set +f
  for path in $*; do [ ! -e "$path" ] || found="$found $path"; done
  set -f
}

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
  [ "$wanted_tracer" != nop ] || return 0
  case $line in
    *function_graph*) ;;
    *) refuse "this kernel has no function_graph tracer, which needs CONFIG_FUNCTION_GRAPH_TRACER; --no-calls works without it" ;;
  esac
  first_line "$proc/sys/kernel/ftrace_enabled"
  [ "$line" != 0 ] || refuse "function tracing is switched off; as root, run: sysctl kernel.ftrace_enabled=1"
}

check_program() {
  case $1 in
    '') ;;
    */*) [ -f "$1" ] && [ -x "$1" ] ;;
    *) command -v "$1" > /dev/null ;;
  esac || refuse "cannot run $1: there is no such program" 127
}

# ---- The undo file. Each change is written into it before it is made, so it also serves after a SIGKILL.

# Sets $line to when a process began, as its pid may be used again.
birth_of() { line=$(sed 's/.*) //' "/proc/$1/stat" 2> /dev/null | cut -d ' ' -f 20); }

refuse_if_claimed() {
  # Anybody can make one in /tmp, and root must never be told to run that.
  [ -O "$1" ] && [ ! -L "$1" ] || return 0
  [ -s "$1/pid" ] || nap 1
  [ -e "$1" ] || return 0
  first_line "$1/pid" && pid=$line
  first_line "$1/birth" && birth=$line
  birth_of "${pid:-0}"
  [ -z "$line" ] || [ "$line" != "$birth" ] || refuse "another fgraph record is running, as pid $pid"
  refuse "an earlier fgraph record was killed, and has left the tracer set up; to clear that, run: sh $1/undo; rm -rf $1"
}

write_undo() {
  cat > "$state/undo" << 'END'
# Puts back what fgraph record has changed, the last change first.
cd "${0%/*}" || exit
# Two runs at once would spoil each other's work.
while ! ln -s $$ running 2> /dev/null && [ -L running ]; do
  if kill -0 "$(readlink running)" 2> /dev/null; then sleep 1; else rm -f running; fi
done
[ -e undo ] || exit 0
step=0
while [ -e "step$((step + 1))" ]; do step=$((step + 1)); done
while [ $step -gt 0 ]; do
  { read -r action; IFS= read -r file; } < "step$step"
  case $action in
    write) cat "value$step" > "$file" ;;
    append) cat "value$step" >> "$file" ;;
    list) true > "$file" && while read -r item; do echo "$item" >> "$file"; done < "value$step" ;;
    rmdir) rmdir "$file" ;;
  esac || { echo "fgraph: could not restore $file" >&2; failed=1; }
  step=$((step - 1))
done
cd / && rm -r "${0%/*}"
exit "${failed:-0}"
END
}

claim_state() {
  folders=${state_folder:-/run /data/local/tmp /tmp /dev}
  for folder in $folders; do refuse_if_claimed "$folder/fgraph-record"; done
  for folder in $folders; do
    # Of two that start together, only one can make it.
    mkdir "$folder/fgraph-record" 2> /dev/null || { refuse_if_claimed "$folder/fgraph-record" && continue; }
    state=$folder/fgraph-record
    birth_of $$
    { echo "$line" > "$state/birth" && write_undo && echo $$ > "$state/pid" && [ -s "$state/pid" ]; } 2> /dev/null && return
    rm -rf "$state"
    state=''
  done
  refuse "there is no room to keep the old settings in any of $folders"
}

# remember ACTION FILE [VALUE]
remember() {
  next=$((saved + 1))
  { printf '%s\n' "$3" > "$state/value$next" && printf '%s\n%s\n' "$1" "$2" > "$state/step" &&
    [ -s "$state/value$next" ] && [ -s "$state/step" ] && mv "$state/step" "$state/step$next"; } 2> /dev/null ||
    refuse "there is no room to keep the old settings in $state"
  saved=$next
}

# Takes back the last step, for a change that the kernel has refused. It fails, as that change did.
forget() {
  rm "$state/step$saved"
  saved=$((saved - 1))
  return 1
}

write() {
  { echo "$2" >> "$1"; } 2> /dev/null
}

# try_put FILE VALUE, for a file of one value that this kernel may lack
try_put() {
  [ -e "$1" ] || return 0
  first_line "$1"
  case $1:$line in
    */trace_clock:*) line=${line#*\[} && line=${line%%\]*} ;; # [local] global
    *expanded:*) line=${line##* } && line=${line%\)} ;; # a buffer that was never used: 7 (expanded: 1408)
    */filter:none) line=0 ;;
  esac
  [ "$line" != "$2" ] || return 0
  remember write "$1" "$line"
  { echo "$2" > "$1"; } 2> /dev/null
}

put() { try_put "$1" "$2" || refuse "the kernel refuses $2 for $1; ${3:-is another program reading the trace?}"; }

# add FILE LINE UNDOING_LINE, for triggers and probes. It fails where the kernel has no such thing.
add() {
  [ -e "$1" ] || return 1
  remember append "$1" "$3"
  write "$1" "$2" || forget
}

add_trigger() { add "$1/trigger" "$2" "!$2"; }

# empty FILE, for a list that is then added to. A function's triggers outlive that, and so are not written again.
empty() {
  case $1 in "$T/instances/"*) return 0 ;; esac
  [ -e "$1" ] || return 0
  case $1 in */set_event) pattern='/^#/d' ;; *) pattern='/^#/d; /^no pid/d; /^[^:].*:/d; s/ \[.*//' ;; esac
  remember list "$1" "$(sed "$pattern" "$1")"
  true > "$1"
}

restore() {
  [ -z "$state" ] || sh "$state/undo"
  [ -z "$token" ] || part restored 2> /dev/null
}

finish() {
  trap '' INT TERM HUP QUIT PIPE USR1
  trap - EXIT
  kill $child 2> /dev/null
  kill -9 $watcher $helpers $sleeper $copier 2> /dev/null
  # The tracer cannot be changed while its pipe is open.
  for pid in $watcher $helpers $sleeper $copier; do wait "$pid" 2> /dev/null; done
  exec 5<&-
  restore
}

# ---- The buffer

# count FIELD: the sum of a field of the CPUs' statistics
count() {
  sum=0
  for value in $(grep -h "^$1" $stats); do [ "$value" = "$1" ] || sum=$((sum + value)); done
}

# in_use FOLDER: somebody is recording there, or has not read what was recorded
in_use() {
  first_line "$1/current_tracer" && tracer=$line
  first_line "$1/tracing_on" && is_on=$line
  if [ "$1" != "$I" ]; then
    # Of another buffer, only the same tracer depends on the settings that all share.
    [ "$tracer" = "$wanted_tracer" ] && [ "$tracer" != nop ] && [ "$is_on" = 1 ]
  else
    count entries:
    { [ "$tracer" != nop ] || grep -q . "$1/set_event"; } && { [ "$is_on" = 1 ] || [ "$sum" -gt 0 ]; }
  fi
}

make_instance() {
  remember rmdir "$1"
  mkdir "$1" 2> /dev/null || forget
}

choose_buffer() {
  I=$T/instances/fgraph-$$
  if ! make_instance "$I"; then
    I=$T
  elif [ "$wanted_tracer" != nop ] && ! grep -qs function_graph "$I/available_tracers"; then
    rmdir "$I"
    forget
    I=$T
  fi
  expand "$I/per_cpu/cpu*" && cpus=$found
  expand "$I/per_cpu/cpu*/stats" && stats=$found
  expand "$T/instances/*"
  for folder in "$T" $found; do
    [ "$force" != 1 ] && [ "$folder" != "$T/instances/fgraph-$$" ] && in_use "$folder" || continue
    refuse "$folder is in use, with the tracer $tracer; stop that and empty its trace, or use --force"
  done
}

# Before Linux 6.11 the top buffer is needed. Whoever has turned it off wants what is in it. Other leftovers are copied.
save_unread() {
  [ "$I" = "$T" ] && [ "$force" != 1 ] && grep -qs '^[^#]' "$T/trace" || return 0
  kept=${state%/*}/unread-trace-$$.txt
  grep -q 1 "$T/tracing_on" && (set -C && cat "$T/trace" > "$kept") 2> /dev/null ||
    refuse "$T/trace has records that would be lost; save and empty it, or use --force"
  echo "fgraph: the records that were in $T/trace are now in $kept" >&2
}

set_buffer_size() {
  if [ -z "$buffer_kb" ]; then
    # A board may have little memory, so all buffers together take at most an eighth of what is free.
    free_kb=$(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo)
    buffer_kb=$((${free_kb:-65536} / 8 / $(grep -c '^cpu[0-9]' /proc/stat)))
    [ "$buffer_kb" -le 32768 ] || buffer_kb=32768
  fi
  first_line "$I/buffer_size_kb"
  if [ "$line" = X ]; then files=$cpus; else files=$I; fi
  for folder in $files; do put "$folder/buffer_size_kb" "$buffer_kb" "try a smaller --buffer"; done
}

set_cpus() {
  if [ -z "$cpu_mask" ]; then
    set -- $cpus
    for digit in $(seq $(($# / 4))); do
      cpu_mask=f$cpu_mask
      [ $((digit % 8)) != 0 ] || [ $((digit * 4)) = $# ] || cpu_mask=,$cpu_mask
    done
    [ $(($# % 4)) = 0 ] || cpu_mask=$(((1 << $# % 4) - 1))$cpu_mask
  fi
  put "$I/tracing_cpumask" "$cpu_mask" "--cpu must name CPUs that this machine has"
}

set_options() {
  for option in $options; do
    file=$I/options/${option%=*}
    [ -e "$file" ] || file=$T/options/${option%=*}
    put "$file" "${option#*=}"
  done
  [ "$wanted_tracer" != nop ] || return 0
  for feature in retval args; do [ -e "$T/options/funcgraph-$feature" ] || remarks="$remarks $feature"; done
}

# ---- Functions. A pattern is GLOB, or GLOB:MODULE.

# Only set_ftrace_filter knows modules, so for the other lists their functions are named one by one.
add_of_module() {
  matched=0
  for name in $(sed -n "s/ \[${2#*:}]\$//p" "$T/available_filter_functions"); do
    case $name in ${2%:*} | ${2%:*}.*) write "$1" "$name" && matched=1 ;; esac
  done
}

# add_functions FILE PATTERNS. A pattern that matches nothing would leave the filter empty, which means everything.
add_functions() {
  for pattern in $2; do
    case $1:$pattern in
      */set_ftrace_filter:*:*) write "$1" "${pattern%:*}:mod:${pattern#*:}" && continue || matched=0 ;;
      *:*:*) add_of_module "$1" "$pattern" ;;
      # The compiler may have renamed it to foo.isra.0.
      *) write "$1" "$pattern.*" && matched=1 || matched=0; write "$1" "$pattern" && continue ;;
    esac
    [ $matched = 0 ] || continue
    [ -z "$token" ] || { part functions && cat "$T/available_filter_functions"; }
    case $pattern in *:*) pattern="${pattern%:*} [${pattern#*:}]" ;; esac
    refuse "$pattern matches no function that this kernel can trace"
  done
}

set_functions() {
  for file in "$T/set_graph_function" "$T/set_graph_notrace" "$I/set_ftrace_filter" "$I/set_ftrace_notrace"; do
    empty "$file"
  done
  for pattern in $functions; do
    case $only:$pattern in 0:*:*) grep -qs "^${pattern#*:} " "$proc/modules" || only=1 remarks="$remarks unloaded" ;; esac
  done
  if [ "$only" = 1 ]; then file=$I/set_ftrace_filter; else file=$T/set_graph_function; fi
  add_functions "$file" "$functions"
  add_functions "$T/set_graph_notrace" "$notrace"
}

# ---- Tasks

# threads_of PIDS
threads_of() {
  threads=''
  for pid in $1; do
    [ -d "/proc/$pid/task" ] || refuse "there is no task with pid $pid"
    threads="$threads $(ls "/proc/$pid/task")"
  done
}

# In a pid namespace, turns $threads into the ids that the kernel's lists take. It gives those in the event of a signal.
learn_real_pids() {
  case $(readlink "$proc/self/ns/pid") in '' | 'pid:[4026531836]') return ;; esac
  [ -z "$pids" ] || refuse "-p does not work in a pid namespace, as in a container or WSL2; name a command, or use -a"
  echo signal:signal_generate > "$I/set_event"
  true > "$I/trace"
  echo 1 > "$I/tracing_on"
  echo "fgraph-$$" > "$I/trace_marker"
  kill -WINCH $threads
  echo 0 > "$I/tracing_on"
  true > "$I/set_event"
  self=$(sed -n "s/^ *[^ ]*-\([0-9]*\) .*fgraph-$$\$/\1/p" "$I/trace")
  threads=$(sed -n "s/^ *[^ ]*-$self .*signal_generate: .* pid=\([0-9]*\) grp=.*/\1/p" "$I/trace")
  [ -n "$threads" ] || refuse "cannot learn the kernel's own pids in this pid namespace; record from outside it"
}

# add_pids FILE PIDS. busybox cuts a long write anywhere, and the kernel parses each piece alone.
add_pids() {
  [ -e "$1" ] || return 0
  file=$1 piece=''
  for pid in $2 ''; do
    [ ${#piece} -lt 800 ] && [ -n "$pid" ] || { write "$file" "$piece" || refuse "the kernel refuses the pids in $file"; piece=''; }
    piece="$piece $pid"
  done
}

set_tasks() {
  for file in set_ftrace_pid set_event_pid set_ftrace_notrace_pid set_event_notrace_pid; do empty "$I/$file"; done
  # Reading the trace must not add to it. All that a listed task starts is left out too, so a user's shell never is.
  if [ "$hides_parent" = 1 ] && [ "$PPID" != 0 ]; then threads_of "$$ $PPID"; else threads_of $$; fi
  learn_real_pids
  own_threads=$threads threads=''
  [ -z "$pids$command_pid" ] || { threads_of "$pids $command_pid" && learn_real_pids; }
  # The task that the recording is about: the command, or else the first of -p.
  for main_task in $threads; do :; done
  [ -n "$command_pid" ] || main_task=${pids%% *}
  add_pids "$I/set_event_notrace_pid" "$own_threads"
  if [ "$all_tasks" = 1 ]; then add_pids "$I/set_ftrace_notrace_pid" "$own_threads"; else add_pids "$I/set_ftrace_pid" "$threads"; fi
}

# ---- Events. Those that explain a wait are wanted of all tasks, so set_event_pid stays empty.

# Sets $own to a filter for the traced tasks. Those that they start have higher pids than any that there is now.
filter_for_tasks() {
  own='' known=''
  [ "$all_tasks" != 1 ] || return 0
  set -- $threads
  [ $# -le 150 ] || return 0
  for thread; do known="${known:+$known || }common_pid == $thread"; done
  own=$known
  [ -z "$command_pid" ] || own="$known || common_pid > $thread"
}

# A second instance, which records nothing. Its list of pids follows forks exactly, and binds the triggers in it.
follow_tasks() {
  [ -z "$B" ] || return 0
  [ -e "$T/synthetic_events" ] && [ -e "$T/events/sched/sched_switch/hist" ] && make_instance "$T/instances/fgraph-$$-tasks" || return 1
  B=$T/instances/fgraph-$$-tasks
  write "$B/options/event-fork" 1
  if [ "$all_tasks" = 1 ]; then add_pids "$B/set_event_notrace_pid" "$own_threads"; else add_pids "$B/set_event_pid" "$threads"; fi
}

# enable_event FOLDER FILTER
enable_event() {
  [ -e "$1/enable" ] || return 1
  # The top buffer may have someone's old filter.
  [ "$I" != "$T" ] && [ -z "$2" ] || put "$1/filter" "${2:-0}" "check its fields against $1/format"
  write "$1/enable" 1
}

# add_synthetic NAME FIELDS FILTER
add_synthetic() {
  add "$T/synthetic_events" "$1 $2" "!$1" && enable_event "$I/events/synthetic/$1" "$3" || return 1
  remember write "$I/events/synthetic/$1/enable" 0
}

add_own_events() {
  index=0
  for event in $events; do
    index=$((index + 1))
    eval "filter=\$filter$index"
    [ -z "$filter" ] || [ -z "$own" ] || filter="($filter) && ($own)"
    case $event in
      *:*) expand "$I/events/${event%:*}/${event#*:}/enable" ;;
      *) expand "$I/events/*/$event/enable" "$I/events/$event/*/enable" ;;
    esac
    for file in $found; do enable_event "${file%/*}" "${filter:-$own}"; done
    [ -z "$found" ] || continue
    [ -z "$token" ] || { part events && cat "$T/available_events"; }
    refuse "$event matches no event of this kernel"
  done
}

# What joins a wait to the work that it waited for. The stacks say how a wait ended, what ran, and where a task slept.
add_handoffs() {
  for event in $handoff_events; do enable_event "$I/events/$event"; done
  if [ "$wanted_tracer" != nop ]; then
    # Traced, the unwinder would take most of the time, and fill the graph.
    write "$T/set_graph_notrace" stack_trace_save
    for pattern in $unwinder; do write "$I/set_ftrace_notrace" "$pattern"; done
  fi
  add_trigger "$I/events/sched/sched_waking" 'stacktrace if pid != 0'
  add_trigger "$I/events/timer/hrtimer_expire_entry" 'stacktrace if common_pid != 0'
  add_trigger "$I/events/sched/sched_switch" 'stacktrace if prev_state != 0'
}

# Without return values, only the exit events say which calls failed. Those of the traced tasks are copied over.
add_results() {
  exits=events/raw_syscalls/sys_exit
  [ "$needs_results" = 1 ] && [ ! -e "$T/options/funcgraph-retval" ] && [ "$all_tasks" != 1 ] || return 0
  grep -qs 0 "$I/$exits/enable" || return 0
  follow_tasks && add_synthetic sys_exit 'long id; long ret' &&
    add_trigger "$B/$exits" 'hist:keys=common_type:i=id:r=ret:onmatch(raw_syscalls.sys_exit).sys_exit($i,$r)' && return
  [ -z "$known" ] || enable_event "$I/$exits" "$known"
}

# Has the kernel stop the buffer when a call fits $condition. funcgraph_exit takes no trigger, so probes time the call.
add_stop() {
  keys='hist:keys=common_pid:size=32768'
  follow_tasks && add_synthetic fgraph_stop 'u64 us; s64 ret' "$condition" &&
    add "$T/kprobe_events" "p:fgraph/in $functions" '-:fgraph/in' &&
    add "$T/kprobe_events" "r1024:fgraph/out $functions ret=\$retval:s64" '-:fgraph/out' &&
    add_trigger "$B/events/fgraph/in" "$keys:t0=common_timestamp.usecs:clock=local" &&
    add_trigger "$B/events/fgraph/out" "$keys:us=common_timestamp.usecs-\$t0:r=ret:clock=local:onmatch(fgraph.in).fgraph_stop(\$us,\$r)" &&
    add_trigger "$I/events/synthetic/fgraph_stop" "traceoff if $condition" && return
  refuse "this kernel cannot stop at a call of $functions, which takes CONFIG_HIST_TRIGGERS and a kprobe on it; save text with -o FILE.txt, where fgraph judges each call"
}

set_events() {
  filter_for_tasks
  add_own_events
  for event in sched_switch sched_waking sched_wakeup sched_wakeup_new; do
    enable_event "$I/events/sched/$event" || write "$I/set_event" "sched:$event" || [ $event != sched_switch ] || remarks="$remarks sched"
  done
  [ -z "$handoff_events" ] || add_handoffs
  add_results
}

# A stack for every function of the kernel can lock the machine up, so the filter is checked before stacks are on.
set_stacks() {
  matched=$(grep -c '^[^#:]*$' "$I/set_ftrace_filter")
  [ "$matched" -ge 1 ] && [ "$matched" -le 50 ] || refuse "-C must match between 1 and 50 functions, and matches $matched"
  filter_for_tasks
  add_own_events
  put "$I/options/latency-format" 0
  put "$I/current_tracer" function
  file=$I/options/func_stack_trace
  [ -e "$file" ] || file=$T/options/func_stack_trace
  put "$file" 1
  remarks=''
}

set_up() {
  save_unread
  put "$I/tracing_on" 0
  put "$I/current_tracer" nop
  put "$I/trace_clock" local
  set_cpus
  if [ "$wanted_tracer" != nop ]; then
    put "$T/tracing_thresh" 0
    put "$T/max_graph_depth" "$depth"
    set_functions
  fi
  set_options
  empty "$I/set_event"
  set_tasks
  set_buffer_size
  if [ "$wanted_tracer" = function ]; then
    set_stacks
  else
    set_events
    put "$I/current_tracer" "$wanted_tracer"
    # A probe that is set after the tracer sees a return after it, so the call is whole when the buffer stops.
    [ -z "$condition" ] || add_stop
  fi
  true > "$I/trace"
}

# ---- What a trace.dat needs beside the pages. It goes first, so that a recording that breaks off can be read.

send_file() {
  [ -r "$2" ] || return 0
  part "$1"
  cat "$2"
}

# send_symbols PATTERN. Android hides the addresses even from root, so they are shown for just this moment.
send_symbols() {
  first_line "$proc/sys/kernel/kptr_restrict" && hiding=$line
  [ "$hiding" != 2 ] || try_put "$proc/sys/kernel/kptr_restrict" 1
  head -n 2000 "$proc/kallsyms" 2> /dev/null | grep -q '^0*[1-9a-f][0-9a-f]* ' ||
    refuse "the kernel hides its addresses (kptr_restrict), so a trace.dat would have no names; save text with -o FILE.txt"
  {
    [ "$hiding" != 2 ] || write "$proc/sys/kernel/kptr_restrict" 2
    part kallsyms
    if [ -z "$1" ]; then cat; else grep "$1"; fi
  } < "$proc/kallsyms"
}

describe() {
  first_line "$I/buffer_subbuf_size_kb"
  if [ -n "$line" ]; then
    # That file came in 6.8. Before 6.6, the bytes of a CPU's statistics include some that have been read.
    page_bytes=$((line * 1024)) measure=bytes:
  else
    page_bytes=$(($(sed -n 's/.* data;.*offset:\([0-9]*\);.*size:\([0-9]*\);.*/\1 + \2/p' "$I/events/header_page")))
  fi
  part elf
  dd if=/proc/self/exe bs=6 count=1 2> /dev/null
  part uname
  echo "$(uname -s) $(uname -n) $(uname -r) $(uname -m)"
  part page-bytes "$page_bytes"
  send_file header_page "$I/events/header_page"
  send_file header_event "$I/events/header_event"
  expand "$T/events/ftrace/*/format"
  for file in $found; do send_file "format ftrace" "$file"; done
  for event in $(cat "$I/set_event"); do send_file "format ${event%:*}" "$T/events/${event%:*}/${event#*:}/format"; done
  [ "$wanted_tracer" = nop ] || [ ! -e "$T/options/funcgraph-args" ] || send_file btf /sys/kernel/btf/vmlinux
  send_symbols
  send_figures
}

send_figures() {
  for folder in $cpus; do send_file "stats ${folder##*cpu}" "$folder/stats"; done
  send_file printk_formats "$T/printk_formats"
  send_file saved_cmdlines "$T/saved_cmdlines"
}

# The kernel forgets the oldest names of tasks, and the symbols of a module that is unloaded.
send_names() {
  if [ -e "$state/modules" ]; then
    rm "$state/modules"
    send_symbols '\]$'
  fi
  [ $((rests % 5)) != 0 ] || send_file saved_cmdlines "$T/saved_cmdlines"
}

# ---- Starting and stopping

# A task that is stuck makes no records, so its stack goes into the trace as a marker.
mark_stacks() {
  marked=0
  for folder in $(tasks_to_mark); do
    folder=${folder%/stat} marked=$((marked + 1))
    [ "$all_tasks" != 1 ] || [ $marked -le 200 ] || break
    frames='' comm='' left=24
    # [<0>] ext4_sync_file+0x1c/0x90 [ext4]
    while [ $left -gt 0 ] && read -r _ frame _; do frames=$frames,${frame%%+*} left=$((left - 1)); done < "$folder/stack"
    IFS= read -r comm < "$folder/comm"
    [ -z "$frames" ] || echo "task_stack: pid=${folder##*/} frames=${frames#,} comm=$comm" > "$I/trace_marker"
  done 2> /dev/null
}

# The folders of the threads of -p or, where all tasks are traced, the stat files of those in uninterruptible sleep.
tasks_to_mark() {
  set +f
  for pid in $pids; do ls -d "/proc/$pid/task/"* | head -n 64; done
  [ "$all_tasks" = 1 ] && [ -n "$handoff_events" ] || return 0
  echo "$proc"/[0-9]*/task/[0-9]*/stat | xargs grep -l ') D [^)]*$'
} 2> /dev/null

# Whoever ends the recording turns the tracer off. The main shell then passes on what is left.
stop_tracing() {
  # If it is off already, the kernel has caught its call.
  [ -e "$state/stopped" ] || grep -q 0 "$I/tracing_on" || { true > "$state/stopped" && (mark_stacks); }
  echo 0 > "$I/tracing_on"
}

# on_signal STATUS. A second Ctrl-C does not wait for the records.
on_signal() {
  [ "$stop" != "$1" ] || [ "$1" != 0 ] || exit 130
  stop=$1
  [ -z "$watcher" ] || stop_tracing
}

tasks_are_over() {
  [ -z "$child" ] || { ! kill -0 "$child"; return; }
  # fgraph itself says when a command that it has started is over.
  [ -z "$command_pid" ] || return 1
  for pid in $pids; do [ ! -d "/proc/$pid" ] || return 1; done
  [ -n "$pids" ]
}

# Looks at the buffers without starting a process, and wakes the main shell when there is work. The figures that `read`
# gets are only hints.
look() {
  most=0 is_on=1 module='' job='' fd=''
  for file in $stats; do
    read -r _ entries < "$file" && [ "$entries" -gt $most ] && most=$entries
  done
  read -r is_on < "$I/tracing_on"
  read -r module _ < "$proc/modules"
  [ "$form" = text ] || [ "$module" = "${last_module-$module}" ] || true > "$state/modules"
  last_module=$module
  read -r kind job < "$state/job"
  if [ "$kind" = sleeper ]; then
    [ "$is_on" = 0 ] || [ -e "$state/modules" ] || { [ -z "$condition" ] && [ "$most" -ge $batch ]; } || return 0
    kill -9 "$job"
  elif [ "$is_on" = 0 ] && [ "$most" = 0 ]; then
    # A read of an empty buffer can wait for ever. Descriptor 0 shows that the copier has nothing in hand.
    read -r _ fd _ < "/proc/$job/syscall"
    [ "$fd" != 0x0 ] || kill -9 "$job"
  fi
}

# fgraph sends a line ten times a second, and "stop" for an orderly end.
watch() {
  trap '' INT TERM HUP QUIT PIPE USR1
  exec 5<&- 2> /dev/null
  is_linked=$token
  while kill -0 $$; do
    if [ -z "$is_linked" ]; then nap 0.25; else read -r word <&4 || is_linked='' word=stop; fi
    [ -z "$heartbeat" ] || [ -z "$is_linked" ] || true > "$state/heartbeat"
    if [ "$word" = stop ] || tasks_are_over; then stop_tracing; fi
    look
  done
  # The main shell was killed.
  read -r _ job < "$state/job"
  kill -9 $helpers $job
  kill $child
  nap 0.5
  restore
}

# later SECONDS COMMAND...
later() {
  { exec < /dev/null > /dev/null 2>&1 4<&- 5<&- && trap '' TERM HUP && nap "$1" && shift && "$@"; } &
  helpers="$helpers $!"
}

# A connection that is gone without a word would leave the tracer on.
await_silence() {
  while rm "$state/heartbeat"; do sleep "$heartbeat"; done
  stop_tracing
  kill -PIPE $$
}

# ---- Reading. A reader that waited on the buffer would be woken by the records of its own wakeups, so this polls.

# await KIND PID gives its status. Jobs run in the background, so that signals are heard meanwhile.
await() {
  echo "$1 $2" > "$state/job"
  until wait "$2" 2> /dev/null && result=0; do
    result=$?
    kill -0 "$2" 2> /dev/null || break
  done
  true > "$state/job"
  return $result
}

# copy BYTES COUNT, from descriptor 5
copy() {
  (trap '' TERM HUP && exec dd bs="$1" count="$2") <&5 2> /dev/null &
  copier=$!
  await copier $copier
  copier=''
  case $result in 1 | 141) exit 141 ;; esac
}

# drain LEAST: passes on a part of each buffer that has that many records. Sets $left to how many there were, and $is_on.
drain() {
  left=0 is_on=1
  for word in $(grep -e '^entries:' -e "^$measure" -e '^0$' $stats "$I/tracing_on"); do
    case $word in
      */tracing_on:0) is_on=0 ;;
      */stats:*:) folder=${word%/*} field=${word##*/stats:} ;;
      # The file is made anew for each read, so grep can get the tail of a longer text as one more line.
      */stats:*) ;;
      *)
        [ "$field" != entries: ] || records=$word
        [ "$field" = "$measure" ] && [ "$records" -ge "$1" ] || continue
        left=$((left + records))
        [ "$form" = pages ] || continue
        part pages "${folder##*cpu}"
        # A read past the last page would wait. No record is shorter than 12 bytes, and a count of bytes can wrap below 0.
        pages=$((records / (page_bytes / 12) + 1))
        [ "$field" = entries: ] || [ ${#word} -gt 9 ] || [ $((word / page_bytes)) -le $pages ] || pages=$((word / page_bytes))
        copy "$page_bytes" $pages 5< "$folder/trace_pipe_raw"
        ;;
    esac
  done
  # One read gives up to 8 KiB of text.
  [ "$form" = pages ] || [ $left = 0 ] || copy 65536 $((left / 60 + 1))
}

record() {
  least=$batch rests=0 busy=$batch pause=3
  [ "$form" = pages ] || least=1 busy=200 pause=1
  # For a condition, the buffer is left to go round until the kernel stops it.
  [ -z "$condition" ] || least=2000000000
  until [ "$is_on" = 0 ]; do
    if [ $left -lt $busy ]; then
      sleep $pause > /dev/null 4<&- 5<&- &
      sleeper=$! rests=$((rests + 1))
      # A quiet trace is passed on too, as the machine may crash.
      await sleeper $sleeper && [ -z "$condition" ] && now=1 || now=$least
      sleeper=''
      [ "$form" != pages ] || send_names
    fi
    drain "${now:-$least}"
    now=''
  done
  before=-1 stalls=0
  while drain 1 && [ $left != 0 ] && [ $stalls -lt 3 ]; do
    [ $left != $before ] && stalls=0 || stalls=$((stalls + 1))
    before=$left
  done
}

sum_up() {
  if [ -n "$child" ] && kill -0 "$child" 2> /dev/null; then
    remarks="$remarks ended"
  elif [ -n "$child" ]; then
    wait "$child"
    status=$? child=''
  fi
  [ "$form" != pages ] || { send_symbols '\]$'; send_figures; }
  count overrun:
  [ -z "$condition" ] || sum=0
  [ -z "$condition" ] || [ -e "$state/stopped" ] || remarks="$remarks caught"
  [ -z "$token" ] || { part ended "$status" "$sum" "$buffer_kb" $remarks && return; }
  [ $sum = 0 ] || echo "fgraph: $sum records were lost; make this script with a greater --buffer, or trace less with -F, -N or -D"
  case $remarks in *ended*) echo "fgraph: the command was still running, and got SIGTERM" ;; esac
  case $condition:$remarks in :* | *caught*) ;; *) echo "fgraph: no call fitted the condition" ;; esac
}

# ---- The run. "$@" is the command, if this is to start one.

proc=${proc:-/proc}
trap finish EXIT
trap 'on_signal 0' INT USR1
trap 'on_signal 143' TERM
trap 'on_signal 129' HUP
trap 'on_signal 131' QUIT
trap 'exit 141' PIPE
check_program "${1:-$program}"
check_kernel
claim_state
[ -z "$token" ] || part started
choose_buffer
if [ $# -gt 0 ]; then
  # It waits until the kernel knows its pid.
  mkfifo "$state/start"
  (umask "$old_umask" && read -r _ < "$state/start" && exec "$@") < /dev/null >&2 4<&- &
  child=$! command_pid=$!
fi
# A batch task never preempts the task under study when it wakes.
chrt -b -p 0 $$ > /dev/null 2>&1
set_up
if [ "$form" = pages ]; then describe; else exec 5< "$I/trace_pipe"; fi
[ -z "$stop" ] || exit "$stop"

# Each round of copying starts several processes, so it waits for this many records, a few percent of a buffer.
batch=1000
[ "$form" != pages ] || [ "$buffer_kb" -le 2000 ] || batch=$((buffer_kb / 2))

true > "$state/heartbeat"
[ -z "$heartbeat" ] || later 0 await_silence
remember write "$I/tracing_on" 0
echo 1 > "$I/tracing_on"
[ -z "$handoff_events" ] || write "$I/trace_marker" "traced_task: pid=${main_task:-all}"
(mark_stacks)
[ -z "$seconds" ] || later "$seconds" stop_tracing
watch &
watcher=$!
[ -z "$token" ] || part recording
[ "$form" != text ] || echo "# tracer: $wanted_tracer"
if [ -n "$stop" ]; then stop_tracing; elif [ -n "$child" ]; then echo > "$state/start"; fi
left=0 is_on=1
record
if [ -n "$token" ]; then sum_up; else sum_up >&2; fi
[ "${stop:-0}" = 0 ] || status=$stop
exit "$status"
