// Where in the kernel a task waited or ran: which functions of a path name the place, and what well-known places mean.

import { isGenericSleeper, isPreemptionPoint, roleOf } from "./roles.ts";

/** The plain words for well-known places. The first row that a path matches is taken, so the more telling come first. */
const WELL_KNOWN: ReadonlyArray<readonly [functions: RegExp, words: string]> = [
  [/^_*mem_cgroup_handle_over_high$/, "throttling for its cgroup's memory.high"],
  [/^balance_dirty_pages$/, "throttling for dirty pages"],
  [/^try_to_free_mem_cgroup_pages$/, "reclaim for its cgroup's memory limit"],
  [/^(?:try_to_free_pages|throttle_direct_reclaim|reclaim_throttle)$/, "direct reclaim of memory"],
  [/^(?:try_to_compact_pages|__alloc_pages_direct_compact)$/, "compaction of memory"],
  [/^(?:do_swap_page|swapin_readahead)$/, "swapping in"],
  [/^(?:jbd2_log_wait_commit|xlog_wait_on_iclog|xfs_log_force_seq|wait_for_commit)$/, "a journal commit"],
  [/^(?:wait_transaction_locked|__jbd2_log_wait_for_space|xlog_grant_head_wait)$/, "a journal that is busy or full"],
  [/^wbt_wait$/, "throttling of writeback"],
  [/^(?:blk_mq_get_tag|get_request_wait)$/, "a disk's queue that is full"],
  [/^(?:blk_queue_enter|__bio_queue_enter)$/, "a disk's queue that is frozen"],
  [/^(?:folio_wait_writeback|wait_on_page_writeback)$/, "the writeback of a page"],
  [/^rtnl_(?:net_)?lock(?:_killable|_interruptible)?$/, "the lock of all network configuration"],
  [/^(?:locks_lock_inode_wait|do_lock_file_wait)$/, "a file lock"],
  [/^(?:sk_stream_wait_memory|sock_wait_for_wmem)$/, "a socket's buffer that is full"],
  [/^request_wait_answer$/, "the answer of a FUSE server"],
  [/^rpc_wait_bit_killable$/, "the answer of an NFS server"],
  [/^(?:call_usermodehelper_exec|__request_module)$/, "a helper program"],
  [/^(?:__refrigerator|do_freezer_trap)$/, "the freezer"],
  [/^(?:do_signal_stop|ptrace_stop)$/, "a stop by a signal or a debugger"],
  [/^(?:__delay|__const_udelay|__udelay|delay_tsc|delay_halt)$/, "a busy wait"],
];

/** A task that runs in one of these is waiting for a lock, and does no work. */
const SPINS_FOR_LOCK =
  /^(?:rwsem_down_\w+_slowpath|\w*queued_\w+_slowpath|mutex_(?:optimistic_spin|spin_on_owner)|osq_lock)$/;

/** Every write to a filesystem begins with one of these, and waits there while the filesystem is frozen. */
const STARTS_WRITE = /^(?:mnt_want_write\w*|_*sb_start_\w+|vfs_write\w*|file_start_write|\w+_page_mkwrite)$/;

/** The well-known function among these base names, by its index, and what it means. */
export function wellKnownIn(path: readonly string[], isRunning: boolean): { index: number; words: string } | null {
  const spin = isRunning ? path.findIndex((name) => SPINS_FOR_LOCK.test(name)) : -1;
  if (spin >= 0) return { index: spin, words: "spinning for a lock" };
  const frozen = path.indexOf("percpu_rwsem_wait");
  const taker = path.slice(0, Math.max(0, frozen)).findLast((name) => !name.includes("percpu_down_"));
  if (STARTS_WRITE.test(taker ?? "")) return { index: frozen, words: "a frozen filesystem" };
  for (const [functions, words] of WELL_KNOWN) {
    const index = path.findIndex((name) => functions.test(name));
    if (index >= 0) return { index, words };
  }
  return null;
}

/** The frames above every system call, fault and thread of the kernel, which say nothing of the place. */
export const isEntryCode = (baseName: string): boolean =>
  /^(?:entry_\w+|do_(?:fast_|int80_)?syscall_\w+|(?:x64|ia32)_sys_call|asm_\w+|fred_entry_from_\w+|(?:do_)?el0\w*_(?:svc|sync)\w*|invoke_syscall|system_call_\w+|do_trap_ecall_u|handle_exception|ret_(?:from|fast)_\w+|kthread|smpboot_thread_fn|worker_thread|process_one_work|process_scheduled_works)$/.test(
    baseName,
  );

/** Whether a function only carries out a sleep or a preemption that its caller has decided on. */
export const isScheduling = (baseName: string): boolean =>
  ["scheduler", "sleeper"].includes(roleOf(baseName)) ||
  isPreemptionPoint(baseName) ||
  isGenericSleeper(baseName) ||
  baseName === "context_switch";

/** A task that calls the scheduler straight from one of these gives its CPU up, and still wants it. */
export const isYield = (baseName: string): boolean =>
  /^(?:\w*exit_to_user_mode\w*|exit_to_usermode_loop|do_notify_resume|do_sched_yield|yield)$/.test(baseName);

/** Work that a task does on its way back to user mode, after its system call or fault has returned. */
export const isWayOut = (baseName: string): boolean =>
  /^(?:\w*exit_to_user_mode\w*|exit_to_usermode_loop|do_notify_resume|task_work_run|_*mem_cgroup_handle_over_high)$/.test(
    baseName,
  );

/** A task comes to one of these straight from user mode, and returns there. */
export const isSyscallOrFault = (baseName: string): boolean =>
  /^(?:__\w+_sys_|ksys_|[Ss]y[Ss]_)\w+$|^(?:handle_mm_fault|do_user_addr_fault|do_page_fault)$/.test(baseName);

/** The task work that closes a file for good, and the calls that can have dropped its last use. */
export const LAST_CLOSE = { work: /^_*fput$/, calls: /close|dup|exec|unmap|mmap|exit|open/ };
