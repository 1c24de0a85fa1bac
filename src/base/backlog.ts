/** Work that is put off until the current chunk of input has been read, so that signals and output get turns within it. */
export class Backlog {
  private jobs: (() => void)[] = [];

  get isEmpty(): boolean {
    return this.jobs.length === 0;
  }

  add(job: () => void): void {
    this.jobs.push(job);
  }

  /** Does the jobs in their order, and yields after each. */
  *work(): Generator<void> {
    for (const job of this.jobs) yield job();
    this.jobs = [];
  }
}
