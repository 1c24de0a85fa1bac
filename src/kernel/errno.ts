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
    EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON`,
  512: `ERESTARTSYS ERESTARTNOINTR ERESTARTNOHAND ENOIOCTLCMD ERESTART_RESTARTBLOCK EPROBE_DEFER EOPENSTALE ENOPARAM`,
  521: `EBADHANDLE ENOTSYNC EBADCOOKIE ENOTSUPP ETOOSMALL ESERVERFAULT EBADTYPE EJUKEBOX EIOCBQUEUED ERECALLCONFLICT
    ENOGRACE`,
};

export const ERRNO_NAMES = numbered(ROWS);

// -17, or the same in 32 or 64 bits of hex. A return probe with several fields is read by the one that is its result.
const ERROR_VALUE = /(?:^|\b(?:ret|retval|rval|arg1)=)(?:-(\d{1,4})|(?:0x)?(?:f{8})?f{5}([\da-f]{3}))(?: |$)/;

/** The error number that a return value spells, if any. */
export function errnoOf(retval: string | null): number | null {
  const match = retval === null ? null : ERROR_VALUE.exec(retval);
  if (match === null) return null;
  const errno = match[1] === undefined ? 0x1000 - Number.parseInt(match[2] ?? "", 16) : Number(match[1]);
  return errno > 0 && errno < 0x1000 ? errno : null;
}

/** Spells a register as function_graph does: errors in decimal, also from the low half alone, and the rest in hex. */
export function spellRetval(high: number, low: number): string {
  if ((high === 0 || high === 0xffffffff) && low > 0xfffff000) return String(low | 0);
  return spellHex(high, low);
}

export function spellHex(high: number, low: number): string {
  return high === 0 ? `0x${low.toString(16)}` : `0x${high.toString(16)}${low.toString(16).padStart(8, "0")}`;
}
