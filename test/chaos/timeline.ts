/** A clock that moves only from one planned event to the next. */
export class Timeline {
  private time = Date.now();
  private events: { at: number; happen(): unknown }[] = [];

  now = () => this.time;

  after(ms: number, happen: () => unknown) {
    const at = this.time + ms;
    this.events.splice(this.events.findLastIndex((event) => event.at <= at) + 1, 0, { at, happen });
  }

  hasDue() {
    return this.events[0].at <= this.time;
  }

  async next() {
    const { at, happen } = this.events.shift();
    this.time = at;
    await happen();
  }
}
