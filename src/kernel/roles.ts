// The main file of kernel/, which holds facts about Linux. This one says what a function's name tells of its role, such
// as being the scheduler, an interrupt's handler or a lock.

/** What fgraph knows about a kernel function from its name alone. docs/profiles.md gives these rules to users. */
export type Role = "interrupt" | "scheduler" | "sleeper" | "resumed" | "noise" | "tracer" | "plain";

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join("|")})$`);

const TRACER_FRAMES =
  "(?:__traceiter|trace_event|perf_trace|probe_sched)_.*|_*ftrace_trace_stack|(?:__)?trace_stack|stacktrace_(?:count_)?trigger|event_triggers_(?:post_)?call";

const ROLES: ReadonlyArray<readonly [Role, RegExp]> = [
  [
    "interrupt",
    anyOf(
      // x86 since 5.8 prints no markers. An interrupt is a row of siblings: irq_enter_rcu, the handler, irq_exit_rcu.
      "irq_(?:enter|exit)(?:_rcu)?",
      "(?:asm_|fred_|__)?(?:sysvec_\\w+|common_interrupt|spurious_interrupt)",
      "(?:__)?do_IRQ|smp_\\w+_interrupt|(?:default_)?do_nmi|xen_evtchn_do_upcall",
      "gic_handle_irq|el[01]_interrupt|do_interrupt_handler|(?:__)?handle_domain_irq|handle_IPI|asm_do_IRQ",
      "generic_handle_arch_irq|handle_riscv_irq|timer_interrupt|doorbell_exception|do_(?:io|ext)_irq",
      "__do_softirq|handle_softirqs",
    ),
  ],
  [
    "scheduler",
    anyOf(
      "(?:__)?schedule|schedule_(?:idle|rtlock)|preempt_schedule\\w*|__switch_to",
      // The idle task's sleep is the CPU's halt.
      "do_idle|default_idle(?:_call)?|arch_cpu_idle|cpuidle_enter(?:_state)?|(?:intel|mwait|poll)_idle|acpi_idle_do_entry",
    ),
  ],
  // These call the scheduler. Where a filter or max_graph_depth hid that call, the sleep is theirs.
  ["sleeper", anyOf("io_schedule(?:_timeout)?", "schedule_(?:timeout|hrtimeout|preempt_disabled)\\w*")],
  // __schedule is often untraceable, but this is the first thing that a task calls on getting a CPU back.
  ["resumed", anyOf("finish_task_switch")],
  // These write an event, and take its stack.
  ["tracer", anyOf(TRACER_FRAMES)],
  [
    "noise",
    anyOf(
      "(?:_|do_)?(?:raw_)?(?:spin|read|write)_(?:un|try)?lock\\w*|raw_spin_rq_\\w+|rt_spin_\\w+",
      "(?:native_|__pv_)?queued_(?:spin|read|write)_\\w+",
      "(?:__|rt_)?mutex_(?:un|try)?lock\\w*|(?:down|up)_(?:read|write)\\w*",
      "lock_(?:acquire|acquired|release|is_held_type)|(?:debug_)?lockdep_\\w+",
      "(?:__)?s?rcu_read_\\w+|rcu_(?:all_qs|qs|note_context_switch|is_watching|preempt_read_\\w+|lockdep_\\w+)",
      "preempt_count_(?:add|sub)|migrate_(?:dis|en)able|_{1,2}cond_resched|dynamic_(?:cond|might)_resched",
      "_{2,3}might_(?:sleep|resched|fault)|__local_bh_(?:dis|en)able(?:_ip)?",
    ),
  ],
];

export function roleOf(baseName: string): Role {
  return ROLES.find(([, names]) => names.test(baseName))?.[0] ?? "plain";
}

export type IrqBracket = "enter" | "exit";

/** The two functions between which every architecture runs an interrupt's handler. */
export function irqBracketOf(baseName: string): IrqBracket | null {
  return (/^irq_(enter|exit)(?:_rcu)?$/.exec(baseName)?.[1] as IrqBracket | undefined) ?? null;
}

/** A task that leaves its CPU in one of these was preempted, and was waiting for nothing but the CPU. */
export const isPreemptionPoint = (baseName: string): boolean =>
  /^(?:preempt_schedule\w*|\w*irqentry_exit_cond_resched|_{1,2}cond_resched\w*|dynamic_(?:cond|might)_resched)$/.test(
    baseName,
  );

/** `__schedule` is often untraceable, so its calls stand among those of its caller. They begin and end with these. */
export function schedulerPartOf(baseName: string): "first" | "last" | null {
  if (baseName === "rcu_note_context_switch") return "first";
  return /^(?:finish_task_switch|raw_spin_rq_unlock|__balance_callbacks|_raw_spin_unlock_irq)$/.test(baseName)
    ? "last"
    : null;
}

/** A task that takes long in one of these is waiting for a lock that another holds. */
export const isLockWait = (baseName: string): boolean =>
  /^_*(?:(?:rt_|ww_)?mutex_lock|down(?:_read|_write|_killable|_interruptible|_common|$)|(?:raw_|rt_)?(?:spin|read|write)_lock|percpu_down_|rwsem_\w*slowpath|\w*queued_\w+_slowpath|folio_lock|lock_(?:page|buffer|sock)|rtnl_lock)/.test(
    baseName,
  );

/** The scheduler's wakeup events are written from these, unless an interrupt that is not traced wrote them. */
export const isWakingFunction = (baseName: string): boolean => /wake_?up|^ttwu_|sched_waking$/.test(baseName);

/** With every function traced, a system call's exit event is written from one of these, after the call itself. */
export const isSyscallExitWork = (baseName: string): boolean => /^syscall_(?:slow_|trace_)?exit/.test(baseName);

/** Whether a function only stands between one that has something to tell a sleeper and the scheduler. */
export const isWakeupPlumbing = (baseName: string): boolean =>
  /^_*(?:wake_up|try_to_wake_up|swake_up|complete(?:_all)?$)|_wake_function$/.test(baseName);

const TRACER_FRAME = anyOf(TRACER_FRAMES);

/** The tracer's own frames around an event. */
export const isTracerFrame = (name: string): boolean => TRACER_FRAME.test(name);

/** Whether a recorded stack is the tracer's own from this frame inwards. */
export const isTracerEntry = (name: string): boolean =>
  isTracerFrame(name) ||
  /^(?:ftrace_(?:trampoline|caller|regs_caller|call|regs_call|graph_\w+|return_to_handler)|function_(?:graph_enter|stack_trace_call)|prepare_ftrace_return|k(?:ret)?probe_(?:trace_func|dispatcher|ftrace_handler))/.test(
    name,
  );

/** In a recorded stack, the first frame of a hard interrupt. */
export const isInterruptEntry = (name: string): boolean =>
  /^(?:asm_(?:sysvec_\w+|common_interrupt)|fred_sysvec_\w+|fred_extint|apic_timer_interrupt|ret_from_intr|el[01][ht]_\d+_irq|el[01]_irq|el0_irq_naked|__irq_(?:svc|usr)|do_irq|(?:ext|io)_int_handler|handle_vint)$/.test(
    name,
  );

/** With FRED, x86 passes these on its way to an interrupt's entry. System calls and faults pass them too. */
export const isBeforeInterruptEntry = (name: string): boolean =>
  /^(?:asm_fred_entrypoint_|fred_entry_from_|fred_extint$)/.test(name);

/** Whether a function only leads from an interrupt's entry to the handler of a device, a timer or a softirq, or back. */
export const isInterruptPlumbing = (baseName: string): boolean =>
  roleOf(baseName) === "interrupt" ||
  isInterruptEntry(baseName) ||
  isBeforeInterruptEntry(baseName) ||
  INTERRUPT_PLUMBING.test(baseName);

const INTERRUPT_PLUMBING = anyOf(
  "_*irq_exit_rcu|irqentry_\\w+|call_on_irq_stack|_*do_softirq\\w*|invoke_softirq|run_(?:ksoftirqd|timersd|ktimerd)",
  "_*(?:generic_)?handle_\\w*irq(?:_event|_event_percpu|_desc)?|irq_(?:forced_)?thread(?:_fn)?|_*el[01]\\w*_irq\\w*",
  "hrtimer_(?:interrupt|run_softirq)|__hrtimer_run_queues|__run_hrtimer|arch_timer_handler_\\w+|riscv_timer_interrupt",
  "run_timer_(?:softirq|base)|__run_timers?(?:_base)?|expire_timers|call_timer_fn|tmigr_handle_remote\\w*|timer_expire_remote",
  "tasklet_\\w*action\\w*|net_rx_action|_*napi_poll|rcu_(?:core\\w*|do_batch|cpu_kthread)|vp_(?:vring_)?interrupt|vring_interrupt",
  "generic_smp_call_function_single_interrupt|_*flush_smp_call_function_queue|irq_work_(?:run\\w*|single)|ipi_handler|do_handle_IPI",
);

/** The kernel's threads that only run what an interrupt has left to do. On PREEMPT_RT, that is nearly all of it. */
export const isInterruptThread = (comm: string): boolean =>
  /^(?:ksoftir|ktimers|rcuc\/|irq\/|irq_wor|napi\/)/.test(comm);

/** In a task's own stack, all from this frame inwards is an interrupt's work, which the task only happens to run. */
export const beginsDeferredInterrupt = (baseName: string): boolean =>
  softirqPartOf(baseName) === "loop" ||
  /^(?:irq_(?:forced_)?thread_fn|rcu_cpu_kthread|napi_threaded_poll\w*)$/.test(baseName);

/** Whether a function runs only in a hard interrupt or on the way out of one, on any machine. */
export const isInHardInterrupt = (name: string): boolean =>
  (roleOf(name) === "interrupt" && softirqPartOf(name) === null) ||
  /^(?:hrtimer_interrupt|handle_irq_event)$/.test(name);

/** Whether a function only puts a task to sleep. Its caller says what the task waits for. */
export const isGenericSleeper = (baseName: string): boolean =>
  /^_*(?:(?:do_)?wait_for_(?:completion|common)\w*|bit_wait\w*|(?:out_of_line_)?wait_on_bit\w*|wait_woken|bio_await|do_wait_intr(?:_irq)?|blk_io_schedule|wait_rcu_gp|folio_wait_bit\w*|mutex_lock_slowpath)$|^__mutex_lock$/.test(
    baseName,
  );

/** What a function does on its way out, whether or not it has failed. */
export const isCleanUp = (baseName: string): boolean =>
  /(?:^|_)(?:\w?v?free|\w{0,3}put|putname|release|unlock|destroy|undo|cleanup|drop|done|terminate|audit|exit)(?:_|$)/.test(
    baseName,
  ) || isPrintk(baseName);

export const isPrintk = (baseName: string): boolean =>
  /^_*(?:v?printk|dev_(?:err|warn|printk)|netdev_(?:err|warn)|warn_printk)$/.test(baseName);

/** General services, whose insides say nothing about the path that uses them: allocators, wakeups, random numbers and accounting. */
export const isService = (baseName: string): boolean =>
  /^_*(?:k[vmzc]?(?:m?alloc|free|realloc)\w*|kmem_cache_\w+|mempool_\w+|(?:alloc|free|get_free)_(?:frozen_)?pages?\w*|folio_(?:alloc|put)\w*|(?:try_to_)?wake_up\w*|(?:prepare_to|finish|init)_wait\w*|(?:mem_cgroup|memcg|obj_cgroup|page_counter|percpu_counter|psi|delayacct|ktime|hrtimer|sbitmap)_\w+|mod_\w+_state|call_rcu\w*|get_random_\w+|add_\w+_randomness|queue_(?:delayed_)?work\w*|\w*_account\w*)$/.test(
    baseName,
  );

/** A lock that takes this long was contended, and may be the very answer that the reader is after. */
export const SLOW_NOISE_NS = 100_000;

/** A softirq loop that a runner calls is the task's own work, and no interrupt: the task has raised it, or is ksoftirqd. */
export function softirqPartOf(baseName: string): "runner" | "loop" | null {
  if (/^(?:__do_softirq|handle_softirqs)$/.test(baseName)) return "loop";
  return /^(?:__local_bh_enable_ip|do_softirq(?:_own_stack)?|run_ksoftirqd|run_timersd|run_ktimerd)$/.test(baseName)
    ? "runner"
    : null;
}

export type LockFamily = "mutex" | "rwsem";

export interface LockUse {
  readonly family: LockFamily;
  readonly takes: boolean;
}

/** Whether a function takes or releases a lock that a task can sleep with. */
export function lockUseOf(baseName: string): LockUse | null {
  const [, mutex, down] =
    /^(?:(mutex_(?:lock(?:_interruptible|_killable|_io)?(?:_nested)?|unlock))|(?:(down)|up)_(?:read|write)(?:_interruptible|_killable)?(?:_nested)?)$/.exec(
      baseName,
    ) ?? [null, null, null];
  if (mutex === null) return null;
  return mutex === undefined
    ? { family: "rwsem", takes: down !== undefined }
    : { family: "mutex", takes: mutex !== "mutex_unlock" };
}
