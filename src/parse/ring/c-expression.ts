import { type CTokens, UnsupportedFormat, unescapeC } from "./c-tokens.ts";
import { type Field, isSequence, itemSizeOf } from "./event-formats.ts";
import { Payload } from "./payload.ts";
import { asInteger, type CValue, type NamedNumber, PRINT_HELPERS } from "./print-helpers.ts";

export type CExpression = (payload: Payload) => CValue;

/** What the names in a print format refer to. */
interface CScope {
  readonly fields: ReadonlyMap<string, Field>;
  readonly longSize: number;
  /** The kernel leaves the names of some enums in its formats. Null where the value is not known. */
  enumValue(name: string): bigint | null;
}

const MAX_NESTING = 100;

const truth = (holds: boolean): bigint => (holds ? 1n : 0n);
const isTrue = (value: CValue): boolean => value !== 0n;

/**
 * C's binary operators, by rising precedence. Values have no C type here: a cast, or the conversion that prints them,
 * gives them their width.
 */
const OPERATORS: readonly Readonly<Record<string, (a: bigint, b: bigint) => bigint>>[] = [
  { "||": (a, b) => truth(a !== 0n || b !== 0n) },
  { "&&": (a, b) => truth(a !== 0n && b !== 0n) },
  { "|": (a, b) => a | b },
  { "^": (a, b) => a ^ b },
  { "&": (a, b) => a & b },
  { "==": (a, b) => truth(a === b), "!=": (a, b) => truth(a !== b) },
  {
    "<": (a, b) => truth(a < b),
    "<=": (a, b) => truth(a <= b),
    ">": (a, b) => truth(a > b),
    ">=": (a, b) => truth(a >= b),
  },
  { "<<": (a, b) => BigInt.asUintN(64, a << (b & 63n)), ">>": (a, b) => a >> (b & 63n) },
  { "+": (a, b) => a + b, "-": (a, b) => a - b },
  {
    "*": (a, b) => (a * b) % (1n << 64n),
    "/": (a, b) => (b === 0n ? 0n : a / b),
    "%": (a, b) => (b === 0n ? 0n : a % b),
  },
];

const UNARY: Readonly<Record<string, (value: CValue) => bigint>> = {
  "!": (value) => truth(!isTrue(value)),
  "~": (value) => ~asInteger(value),
  "-": (value) => -asInteger(value),
  "+": asInteger,
};

const TYPE_WORD =
  /^(?:const|volatile|struct|enum|union|unsigned|signed|char|short|int|long|void|bool|_*[us]\d+|\w+_t)$/;

/** The bytes of a C type, or null for a typedef that could be of any size. */
function sizeOfType(type: string, longSize: number): number | null {
  if (type.includes("*") || /\bs?size_t\b/.test(type)) return longSize;
  const bits = /\b(?:_*[us]|u?int)(8|16|32|64)(?:_t)?\b/.exec(type)?.[1];
  if (bits !== undefined) return Number(bits) / 8;
  if (/\blong\b/.test(type)) return /\blong long\b/.test(type) ? 8 : longSize;
  if (/\b(?:char|bool)\b/.test(type)) return 1;
  return /\bshort\b/.test(type) ? 2 : /\b(?:int|unsigned)\b/.test(type) ? 4 : null;
}

class UnknownName extends UnsupportedFormat {}

/** Compiles the arguments of a print format, which are C expressions over the fields of a record. */
export class CCompiler {
  /** The fields that the expressions compiled so far read. The caller may empty it. */
  readonly fieldsRead: Field[] = [];
  private nesting = 0;

  constructor(
    private readonly tokens: CTokens,
    private readonly scope: CScope,
  ) {}

  expression(): CExpression {
    const condition = this.binary(0);
    if (!this.tokens.take("?")) return condition;
    const then = this.nested(() => this.expression());
    this.tokens.expect(":");
    const otherwise = this.nested(() => this.expression());
    return (payload) => (isTrue(condition(payload)) ? then : otherwise)(payload);
  }

  private nested(compile: () => CExpression): CExpression {
    if (this.nesting === MAX_NESTING) throw new UnsupportedFormat();
    this.nesting++;
    try {
      return compile();
    } finally {
      this.nesting--;
    }
  }

  private binary(precedence: number): CExpression {
    const operators = OPERATORS[precedence];
    if (operators === undefined) return this.nested(() => this.unary());
    const first = this.binary(precedence + 1);
    const rest: [(a: bigint, b: bigint) => bigint, CExpression][] = [];
    while (Object.hasOwn(operators, this.tokens.peek())) {
      rest.push([operators[this.tokens.next()] as (a: bigint, b: bigint) => bigint, this.binary(precedence + 1)]);
    }
    if (rest.length === 0) return first;
    return (payload) =>
      rest.reduce((left, [apply, right]) => apply(left, asInteger(right(payload))), asInteger(first(payload)));
  }

  private unary(): CExpression {
    const { tokens } = this;
    if (Object.hasOwn(UNARY, tokens.peek())) {
      const apply = UNARY[tokens.next()] as (value: CValue) => bigint;
      const operand = this.nested(() => this.unary());
      return (payload) => apply(operand(payload));
    }
    if (!tokens.take("(")) return this.operand();
    if (TYPE_WORD.test(tokens.peek())) return this.cast(this.typeName());
    // Macros wrap the record too: (REC)->flags
    if (tokens.peek() === "REC" && tokens.peek(1) === ")") {
      tokens.next();
      tokens.next();
      return this.member();
    }
    const inner = this.expression();
    tokens.expect(")");
    return inner;
  }

  /** Reads up to and including the closing parenthesis. */
  private typeName(): string {
    const words: string[] = [];
    while (/^(?:\w+|\*)$/.test(this.tokens.peek())) words.push(this.tokens.next());
    this.tokens.expect(")");
    return words.join(" ");
  }

  private cast(type: string): CExpression {
    const operand = this.nested(() => this.unary());
    const size = sizeOfType(type, this.scope.longSize);
    const narrow = /unsigned|\b_*u(?:int)?\d|\bsize_t|\*/.test(type) ? BigInt.asUintN : BigInt.asIntN;
    return (payload) => {
      const value = operand(payload);
      return size === null || typeof value !== "bigint" ? value : narrow(8 * size, value);
    };
  }

  private operand(): CExpression {
    const { tokens } = this;
    if (tokens.peek().startsWith('"')) {
      const text = tokens.string();
      return () => text;
    }
    const word = tokens.next();
    if (word === "REC") return this.member();
    if (/^[A-Za-z_]/.test(word) && tokens.take("(")) return this.call(word);
    const value = this.constant(word);
    return () => value;
  }

  private constant(word: string): bigint {
    const digits = /^(0x[\da-f]{1,16}|0[0-7]{0,22}|[1-9]\d{0,19})[ul]*$/i.exec(word)?.[1];
    if (digits !== undefined) return BigInt(digits.replace(/^0(?=\d)/, "0o"));
    if (/^'.+'$/.test(word)) return BigInt(unescapeC(word.slice(1, -1)).charCodeAt(0));
    if (word === "true" || word === "false") return truth(word === "true");
    if (!/^[A-Za-z_]/.test(word)) throw new UnsupportedFormat();
    const value = this.scope.enumValue(word);
    if (value === null) throw new UnknownName();
    return value;
  }

  private field(): Field {
    const field = this.scope.fields.get(this.tokens.next());
    if (field === undefined) throw new UnsupportedFormat();
    this.fieldsRead.push(field);
    return field;
  }

  private member(): CExpression {
    this.tokens.expect("->");
    const field = this.field();
    if (!isSequence(field)) return (payload) => payload.integer(field.offset, field.size, field.signed);
    if (!this.tokens.take("[")) return (payload) => payload.sequence(field);
    const index = this.nested(() => this.expression());
    this.tokens.expect("]");
    const size = sizeOfType(field.type, this.scope.longSize) ?? itemSizeOf(field);
    return (payload) =>
      payload.integer(field.offset + size * Number(asInteger(index(payload)) & 0xffffn), size, field.signed);
  }

  /** Compiles a call of `name`, whose opening parenthesis has been read. */
  private call(name: string): CExpression {
    const { tokens } = this;
    if (name === "sizeof") {
      const size = sizeOfType(this.typeName(), this.scope.longSize);
      if (size === null) throw new UnsupportedFormat();
      return () => BigInt(size);
    }
    const helper = PRINT_HELPERS.get(name.replace(/_u64$/, "").replace("_rel_", "_"));
    if (helper === undefined) throw new UnsupportedFormat();
    const field = helper.takesField ? this.field() : null;
    const args: CExpression[] = [field === null ? this.expression() : (payload) => payload.sequence(field)];
    const names: NamedNumber[] = [];
    while (tokens.take(",")) {
      if (tokens.take("{")) names.push(...this.namedNumber());
      else args.push(this.expression());
    }
    tokens.expect(")");
    return (payload) =>
      helper.apply(
        args.map((arg) => arg(payload)),
        names,
        payload.littleEndian,
      );
  }

  /** `{ 0x40, "O_CREAT" }`. An entry whose number is not known is left out, so that value is printed as a number. */
  private namedNumber(): NamedNumber[] {
    const { tokens } = this;
    if (tokens.take("}")) return [];
    try {
      const number = asInteger(this.expression()(NO_PAYLOAD));
      tokens.expect(",");
      const name = this.expression()(NO_PAYLOAD);
      tokens.expect("}");
      return typeof name === "string" ? [[number, name]] : [];
    } catch (error) {
      if (!(error instanceof UnknownName)) throw error;
      while (tokens.next() !== "}");
      return [];
    }
  }
}

const NO_PAYLOAD = new Payload(Buffer.alloc(0), true);
