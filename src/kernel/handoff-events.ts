/** The events that join one task's wait to another's work, as folders of tracefs. A kernel may lack any of them. */
export const HANDOFF_EVENTS = [
  ...["queue_work", "execute_start", "execute_end"].map((name) => `workqueue/workqueue_${name}`),
  ...["bio_queue", "rq_issue", "rq_complete", "bio_complete"].map((name) => `block/block_${name}`),
  ...["hrtimer", "timer"].map((name) => `timer/${name}_expire_entry`),
  ...["contention_begin", "contention_end", "contended_release"].map((name) => `lock/${name}`),
];

/** The functions that take a stack trace, as patterns for set_ftrace_notrace. */
export const UNWINDER =
  "*unwind_* orc_* __orc_* *deref_stack_* stack_access_ok get_stack_info* in_task_stack in_entry_stack stack_trace_* arch_stack_walk *kernel_text_address core_kernel_text is_module_text_address __module_address __module_text_address is_ftrace_trampoline";
