/** One word for a POSIX shell, whatever is in it. */
export const shellQuote = (word: string): string =>
  /^[\w@%+:,./-][\w@%+=:,./~-]*$/.test(word) && !/^\w+=/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
