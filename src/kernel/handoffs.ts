/** The events that join one task's wait to another's work, as folders of tracefs. A kernel may lack any of them. */
export const HANDOFF_EVENTS = [
  ...["queue_work", "execute_start", "execute_end"].map((name) => `workqueue/workqueue_${name}`),
  ...["bio_queue", "rq_issue", "rq_complete", "bio_complete"].map((name) => `block/block_${name}`),
  ...["hrtimer", "timer"].map((name) => `timer/${name}_expire_entry`),
  ...["contention_begin", "contention_end", "contended_release"].map((name) => `lock/${name}`),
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

/**
 * The kinds of hand-off, in the order in which they are tried. `waker` matches a function that the wakeup came from,
 * and `sleeper` one that the task slept in.
 */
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
      /^(?:rwsem_wake|__mutex_unlock_slowpath|percpu_up_(?:write|read)|rt_mutex_slowunlock|up_(?:read|write)|mutex_unlock|up)$/,
    sleeper: /^(?:__mutex_lock|rwsem_down_\w+_slowpath|percpu_rwsem_wait|rt_mutex_slowlock|__down)/,
  },
  timeout: { waker: /^(?:hrtimer_wakeup|process_timeout)$/, sleeper: /^(?:do_nanosleep|msleep|usleep_range)/ },
  network: {
    waker: /^(?:net_rx_action|__netif_receive_skb\w*|napi_\w+)$/,
    sleeper: /^(?:sk_wait_data|inet_csk_accept)$/,
  },
  work: { waker: /^(?:process_one_work|process_scheduled_works|wq_barrier_func)$/, sleeper: /^(?:__)?flush_work$/ },
} as const;

/** The functions that run a timer's function, which is often a tail call and so missing from the stack. */
export const RUNS_TIMERS = /^(?:__hrtimer_run_queues|__run_hrtimer|call_timer_fn|__run_timers?(?:_base)?)$/;
export const QUOTA_TIMER = "sched_cfs_period_timer";
/** The item that a flush queues behind the one that it waits for. */
export const WORK_BARRIER = "wq_barrier_func";
