import type { FieldList, Fields } from "../model/value.ts";

/** Fields that are spelled as `name=value`, with `separator` between them, when their text is asked for. */
export class JoinedFields implements FieldList {
  constructor(
    readonly fields: Fields,
    private readonly separator: string,
  ) {}

  get text(): string {
    return Array.from(this.fields, ([name, value]) => `${name}=${value.text}`).join(this.separator);
  }
}
