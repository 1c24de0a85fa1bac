import { UsageError } from "../../base/errors.ts";
import { globMatcher } from "../../base/glob.ts";
import { PrintedValue, type Value } from "../../model/value.ts";

/** Gives the value of a field, where there is one. No comparison holds for a field that is not there. */
type FieldReader = (name: string) => Value | undefined;
export type Predicate = (field: FieldReader) => boolean;

const TOKEN = /\s*("[^"]*"|'[^']*'|&&|\|\||[=!<>]=|!~|[<>~&!()=]|[^\s"'&|=!<>~()]+)\s*/y;
const MAX_TOKENS = 1000;
const MAX_NESTING = 32;

const ORDERINGS: Record<string, (a: bigint, b: bigint) => boolean> = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "&": (a, b) => (a & b) !== 0n,
};

function comparison(name: string, operator: string, literal: string): Predicate | null {
  const number = new PrintedValue(literal).integer;
  if (operator === "~" || operator === "!~") {
    const matches = globMatcher(literal);
    return (field) => {
      const value = field(name);
      return value !== undefined && matches(value.text) === (operator === "~");
    };
  }
  if (operator === "==" || operator === "=" || operator === "!=") {
    return (field) => {
      const value = field(name);
      if (value === undefined) return false;
      return ((number !== null && value.integer === number) || value.text === literal) === (operator !== "!=");
    };
  }
  const holds = Object.hasOwn(ORDERINGS, operator) ? ORDERINGS[operator] : undefined;
  if (holds === undefined || number === null) return null;
  return (field) => {
    const integer = field(name)?.integer ?? null;
    return integer !== null && holds(integer, number);
  };
}

/** Parses the kernel's event filter syntax, such as `prev_pid != 0 && (comm ~ "kworker*" || prio < 100)`. */
export function parseFilter(
  text: string,
  literalToNumber = (_name: string, literal: string): string => literal,
): Predicate {
  const fail = (problem: string): never => {
    throw new UsageError(`in the filter "${text.slice(0, 200)}": ${problem}`);
  };
  const tokens: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < text.length; ) {
    const at = TOKEN.lastIndex;
    if (tokens.push(TOKEN.exec(text)?.[1] ?? fail(`cannot read "${text.slice(at, at + 20)}"`)) > MAX_TOKENS)
      fail("it is too long");
  }
  let at = 0;
  const take = (token: string): boolean => tokens[at] === token && ++at > 0;
  const found = (): string => (at < tokens.length ? `found "${tokens[at]}"` : "it ends");

  function either(nesting: number): Predicate {
    const choices = [both(nesting)];
    while (take("||")) choices.push(both(nesting));
    // All are tried, so that a wrong field name is found on the first event.
    return (field) => choices.map((choice) => choice(field)).includes(true);
  }

  function both(nesting: number): Predicate {
    const parts = [term(nesting)];
    while (take("&&")) parts.push(term(nesting));
    return (field) => !parts.map((part) => part(field)).includes(false);
  }

  function term(nesting: number): Predicate {
    if (nesting > MAX_NESTING) fail("it nests too deep");
    if (take("!")) {
      const negated = term(nesting + 1);
      return (field) => !negated(field);
    }
    if (take("(")) {
      const inner = either(nesting + 1);
      return take(")") ? inner : fail(`expected ")", but ${found()}`);
    }
    const [name = "", operator = "", value = ""] = tokens.slice(at, at + 3);
    if (!/^[A-Za-z_]\w*$/.test(name)) fail(`expected a field, but ${found()}`);
    at += 3;
    const predicate = /^[^&|=!<>~()]/.test(value)
      ? comparison(name, operator, literalToNumber(name, value.replace(/^(["'])(.*)\1$/s, "$2")))
      : null;
    return predicate ?? fail(`${name} needs == != ~ !~ and a value, or < <= > >= & and a number`);
  }

  const predicate = either(0);
  return at === tokens.length ? predicate : fail(`expected && or ||, but ${found()}`);
}
