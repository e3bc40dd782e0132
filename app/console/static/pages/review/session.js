// One sitting at the queue: what comes next, and what can be undone.

import { get, getAll, path, post, remove } from "../../lib/api.js";

const BATCH = 20;
const LARGEST_BATCH = 200; // The route's own limit.

export class Session {
  #waiting = [];
  #history = [];
  #labels = new Map();

  static async open(catalogue) {
    const session = Object.assign(new Session(), { catalogue });
    const [labels] = await Promise.all([
      getAll("feedback", "labels", { catalog: catalogue }),
      session.refill(),
    ]);
    for (const { id, match } of labels) session.#labels.set(id, match);
    return session;
  }

  get pair() {
    return this.#waiting[0];
  }

  /** The latest answer: its `pair`, and its `label` unless it was a skip. */
  get last() {
    return this.#history.at(-1);
  }

  count(match) {
    return [...this.#labels.values()].filter((each) => each === match).length;
  }

  async label(match) {
    const [left, right] = [{ id: this.pair.left.id }, { id: this.pair.right.id }];
    const label = await post("feedback", { left, right, match, catalog: this.catalogue });
    this.#labels.set(label.id, match);
    this.#history.push({ pair: this.#waiting.shift(), label });
  }

  skip() {
    this.#history.push({ pair: this.#waiting.shift() });
  }

  async undo() {
    const { pair, label } = this.last;
    if (label) await withdraw(label.id);
    this.#labels.delete(label?.id);
    this.#history.pop();
    this.#waiting.unshift(pair);
  }

  /** The service knows nothing of skips, so it is asked for that many more. */
  async refill() {
    const skipped = new Set(
      this.#history.filter(({ label }) => !label).map(({ pair }) => key(pair)),
    );
    const limit = Math.min(BATCH + skipped.size, LARGEST_BATCH);
    const { pairs, model } = await get(path`catalogs/${this.catalogue}/review`, { limit });
    this.#waiting = pairs.filter((pair) => !skipped.has(key(pair)));
    this.model = model.name;
  }
}

function key({ left, right }) {
  return JSON.stringify([left.id, right.id].sort());
}

async function withdraw(id) {
  await remove(path`feedback/${id}`).catch((error) => {
    if (error.status !== 404) throw error; // Or else someone has withdrawn it already.
  });
}
