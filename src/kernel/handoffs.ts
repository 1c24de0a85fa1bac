/** The events that join one task's wait to another's work, as folders of tracefs. A kernel may lack any of them. */
export const HANDOFF_EVENTS = [
  ...["queue_work", "execute_start", "execute_end"].map((name) => `workqueue/workqueue_${name}`),
  ...["bio_queue", "rq_issue", "rq_complete", "bio_complete"].map((name) => `block/block_${name}`),
  ...["hrtimer", "timer"].map((name) => `timer/${name}_expire_entry`),
  ...["contention_begin", "contention_end", "contended_release"].map((name) => `lock/${name}`),
  ...["queue_cpu", "function_entry"].map((name) => `csd/csd_${name}`),
  ...["exec", "exit"].map((name) => `sched/sched_process_${name}`),
  "printk/console",
];

/** record.sh has the kernel write this event at the call that stops its buffer. */
export const STOP_EVENT = "fgraph_stop";

/** The functions that take a stack trace, as patterns for set_ftrace_notrace. */
export const UNWINDER =
  "*unwind_* orc_* __orc_* *deref_stack_* stack_access_ok get_stack_info* in_task_stack in_entry_stack stack_trace_* arch_stack_walk *kernel_text_address core_kernel_text is_module_text_address __module_address __module_text_address is_ftrace_trampoline";

/** With the scheduler's, these are recorded of all tasks, and mostly have nothing to do with the calls. */
export const SYSTEM_WIDE_EVENTS: ReadonlySet<string> = new Set([
  ...HANDOFF_EVENTS.flatMap((path) => (path.startsWith("printk/") ? [] : path.replace(/.*\//, ""))),
  ...["switch", "waking", "wakeup", "wakeup_new"].map((name) => `sched_${name}`),
]);

/** How each kind of hand-off shows: `waker` matches a function that the wakeup came from, and `sleeper` one that the task slept in. */
export const HANDOFFS = {
  rcu: {
    waker: /^(?:wakeme_after_rcu|rcu_sr_normal_complete)$/,
    sleeper: /^(?:synchronize_(?:rcu|net|sched)(?!_tasks)|__wait_rcu_gp)/,
  },
  disk: {
    waker: /^(?:blk_update_request|bio_endio|blk_mq_end_request\w*|blk_mq_complete_request)$/,
    sleeper: /^(?:io_schedule|wait_for_completion_io|submit_bio_wait|blk_wait_io)/,
  },
  lock: {
    waker:
      /^(?:rwsem_wake|__mutex_unlock_slowpath|percpu_up_(?:write|read)|rt_mutex_(?:slow)?unlock|rt_spin_unlock|rwbase_\w+_unlock|up_(?:read|write)|mutex_unlock|up)$/,
    sleeper:
      /^(?:__mutex_lock|rwsem_down_\w+_slowpath|percpu_rwsem_wait|_*rt_mutex_slowlock|rtlock_slowlock|_*rwbase_\w+_lock|__down)/,
  },
  timeout: {
    waker: /^(?:hrtimer_wakeup|process_timeout|timerfd_tmrproc)$/,
    sleeper: /^(?:do_nanosleep|msleep|usleep_range)/,
  },
  work: { waker: /^(?:process_one_work|process_scheduled_works|wq_barrier_func)$/, sleeper: /^(?:__)?flush_work$/ },
} as const;

/** A completed request also wakes the tasks that were throttled, or that had found no free tag. */
export const FREES_REQUEST = /^(?:blk_mq_free_request|__rq_qos_done|blk_mq_put_tags?|blk_complete_reqs)$/;
/** Nothing but its own timer ends a sleep in one of these. */
export const SLEEPS_FOR_A_TIME = /^(?:msleep|usleep_range\w*|schedule_timeout_(?:uninterruptible|idle))$/;
/** A sleep in one of these may have a timer set to end it. */
export const TIMES_OUT = /^schedule_(?:hr)?timeout/;
/** The functions that run a timer's function, which is often a tail call and so missing from the stack. */
export const RUNS_TIMERS = /^(?:__hrtimer_run_queues|__run_hrtimer|call_timer_fn|__run_timers?(?:_base)?)$/;
export const QUOTA_TIMER = "sched_cfs_period_timer";
/** The item that a flush queues behind the one that it waits for. */
export const WORK_BARRIER = "wq_barrier_func";
/** Of several readers only the last wakes the writer, so these do not prove who held the lock for how long. */
export const RELEASES_SHARED_LOCK = /^(?:(?:percpu_)?up_read|rwbase_read_unlock)$/;
export const SENDS_SIGNAL = /^(?:complete_signal|signal_wake_up(?:_state)?|zap_other_threads|zap_process)$/;
export const ENDS_PROCESS = /^zap_(?:other_threads|process)$/;
/** A child that ends tells its parent so, if need be by a signal. */
export const NOTIFIES_PARENT = /^do_notify_parent/;
/** `contention_end` has these results when a signal has ended the wait: EINTR and ERESTARTSYS. */
export const INTERRUPTED_RESULTS = [-4, -512];
export const RECEIVES_PACKET = /^(?:net_rx_action|__netif_receive_skb\w*|_*napi_\w+)$/;
/** A packet that a task sends to this machine comes back through the backlog, in a softirq under its own send. */
export const LOOPS_BACK = { send: /^(?:__dev_queue_xmit|ip6?_finish_output2)$/, backlog: /^process_backlog$/ };
export const WAITS_FOR_PAGE = /^(?:folio_wait_bit|wait_on_page_bit|__folio_lock|__lock_page|__wait_on_buffer)/;
/** A task spins in these until other CPUs have run a function for it. */
export const CALLS_OTHER_CPUS = /^smp_call_function_(?:many|single)/;
/** A task that gives way in one of these is in no read-side section of RCU. */
export const GIVES_WAY = /cond_resched|exit_to_user_mode|^do_sched_yield$/;
/** In these, a program mostly waits for one of its own threads or children. */
export const WAITS_FOR_OWN_TASK =
  /^(?:do_wait|futex_wait|(?:anon_)?pipe_(?:read|write)|sigsuspend|wait_for_vfork_done)$/;
