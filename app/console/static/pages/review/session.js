// One reviewer's sitting at the queue: what comes next, and what can be undone.

import { path, post } from "../../lib/api.js";

const BATCH = 10;
const MOST_SKIPPED = 1000; // The route's own limit.
const FRESH_MS = 8 * 60_000; // The service keeps pairs from other reviewers for ten minutes.
const REPEATABLE = { repeatable: true };

/** A question is a pair as the service gives it: an offer, a candidate, and the rivals. */
export class Session {
  #waiting = [];
  #history = [];
  #drawnAt = 0;

  /** A step whose reply was lost. It may have taken effect, so it is repeated before any other. */
  unconfirmed = null;

  constructor(catalogue, by) {
    Object.assign(this, { catalogue, by });
  }

  get question() {
    return this.#waiting[0];
  }

  /** The latest step: its `question`, the ids called `same` or `different`, and their `labels`. */
  get last() {
    return this.#history.at(-1);
  }

  /** Draws more questions if none is left, or if others may by now have been given these. */
  async refill() {
    const isUndone = this.question?.isUndone || this.unconfirmed;
    if (isUndone || (this.question && Date.now() - this.#drawnAt < FRESH_MS)) return;
    const skipped = this.#history.filter(({ labels }) => !labels).slice(-MOST_SKIPPED);
    const skip = skipped.map(({ question }) => [question.left.id, question.right.id]);
    const { pairs, model } = await this.#post("claim", { limit: BATCH, explain: true, skip });
    [this.#waiting, this.#drawnAt, this.model] = [pairs, Date.now(), model.name];
  }

  answer({ same = [], different = [] }) {
    const { question } = this;
    return this.#confirmed(async () => {
      const offer = question.left.id;
      const { labels, outcome } = await this.#post("answer", { offer, same, different });
      const rest = outcome === "held" ? remainder(question, [...same, ...different]) : [];
      this.#waiting.splice(0, 1, ...rest);
      this.#history.push({ question, same, different, labels, outcome, rest });
    });
  }

  skip() {
    this.#history.push({ question: this.#waiting.shift() });
  }

  /** Takes back this reviewer's own answers, and leaves anyone else's. */
  undo() {
    const { question, labels = [], rest = [] } = this.last;
    const own = labels.flatMap(({ answers }) => answers).filter(({ by }) => by === this.by);
    const withdrawal = { by: this.by, answers: own.map(({ id }) => id) };
    return this.#confirmed(async () => {
      if (own.length) await post("feedback/withdraw", withdrawal, REPEATABLE);
      this.#history.pop();
      const isOther = (each) => ![question, ...rest].some((back) => isSamePair(back, each));
      this.#waiting = [{ ...question, isUndone: true }, ...this.#waiting.filter(isOther)];
    });
  }

  /** Makes the last answer the label, though someone else has said otherwise. */
  overrule() {
    const step = this.last;
    return this.#confirmed(async () => {
      for (const [n, label] of step.labels.entries()) {
        const { match } = label.answers.find(({ by }) => by === this.by);
        if (match !== label.match) step.labels[n] = await relabel(label, match, this.by, true);
      }
    });
  }

  confirm() {
    return this.#confirmed(this.unconfirmed);
  }

  async #confirmed(step) {
    try {
      await step();
      this.unconfirmed = null;
    } catch (error) {
      if (error.isUnanswered) this.unconfirmed = step;
      else if (!error.needsSecret) this.unconfirmed = null;
      if (!error.isUnanswered) throw error;
    }
  }

  #post(action, fields) {
    const address = path`catalogs/${this.catalogue}/review/${action}`;
    return post(address, { by: this.by, ...fields }, REPEATABLE);
  }
}

/** Gives `by`'s answer to the pair of a stored label. */
export function relabel({ left, right, catalog }, match, by, overrule) {
  const side = ({ id, ...product }) => (id ? { id } : product);
  const answer = { left: side(left), right: side(right), catalog, match, by, overrule };
  return post("feedback", answer, REPEATABLE);
}

/** A held offer waits until every candidate is answered, so its next rival is asked about. */
function remainder({ left, held, rivals }, answered) {
  const [next, ...others] = rivals.filter(({ right }) => !answered.includes(right.id));
  return held && next ? [{ ...next, left, held, rivals: others }] : [];
}

function isSamePair(one, other) {
  const ids = ({ left, right }) => JSON.stringify([left.id, right.id].sort());
  return ids(one) === ids(other);
}
