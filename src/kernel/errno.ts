import { UsageError } from "../base/errors.ts";
import { type Numbering, numbered } from "./numbering.ts";

// Linux's generic numbering. The host's own table is of no use: it may be another system's,
// and it lacks the codes from 512 on, which never leave the kernel.
const ROWS: Numbering = {
  1: `EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES EFAULT ENOTBLK EBUSY EEXIST
    EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE
    EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY ELOOP`,
  42: `ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC
    EBADSLT`,
  59: `EBFONT ENOSTR ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT
    EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS
    ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT
    EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN
    ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN
    ENOTNAM ENAVAIL EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED
    EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON EFTYPE`,
  512: `ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND ENOIOCTLCMD ERESTART_RESTARTBLOCK EPROBE_DEFER EOPENSTALE ENOPARAM`,
  521: `EBADHANDLE ENOTSYNC EBADCOOKIE ENOTSUPP ETOOSMALL ESERVERFAULT EBADTYPE EJUKEBOX EIOCBQUEUED ERECALLCONFLICT
    ENOGRACE`,
};

export const ERRNO_NAMES = numbered(ROWS);

/** Whether a machine has numbers of its own for EAGAIN or from 35 on, up to the kernel's internal codes. */
export const hasOwnErrnos = (machine: string): boolean => /^(?:mips|sparc|parisc|alpha)/.test(machine);
export const isSameOnAllMachines = (errno: number): boolean =>
  (errno < 35 && errno !== 11) || (errno >= 512 && errno < 1024);

export const MAX_ERRNO = 4095;

/** The error in a return register. A function that returns an int leaves the high half as it likes: zero or all ones. */
export function errnoInRegister(high: number, low: number): number | null {
  return (high === 0 || high === 0xffffffff) && low > 0xffffffff - MAX_ERRNO ? -(low | 0) : null;
}

export function errnoNamed(name: string): number {
  const errno = [...ERRNO_NAMES].find(([, known]) => known === name.toUpperCase())?.[0] ?? Math.abs(Number(name));
  if (Number.isInteger(errno) && errno > 0) return errno;
  throw new UsageError(`"${name}" is no error name or number; try EEXIST or 17`);
}
