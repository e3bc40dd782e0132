// Mending a cluster by hand: taking a listing out, merging with another, and undoing either.

import { get, path, post, remove } from "../../lib/api.js";
import { fill, html } from "../../lib/dom.js";
import { counted, money, when } from "../../lib/format.js";
import { forgetReviewerName, reviewerName, setReviewerName } from "../../lib/reviewer.js";
import { actionButton, field, inlineForm, textBox } from "../../parts/forms.js";
import { card, hint } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { clusterLink, productLine } from "../../parts/product.js";
import { empty, loaded, notice, Region } from "../../parts/states.js";
import { verdictBadge } from "../../parts/verdict.js";

const { bdi, button, div, li, span, ul } = html;

const FOUND_AT_ONCE = 5;
const OUTDATED = ["already_merged", "not_in_cluster", "nothing_to_split", "unknown_product"];
const CHANGED = "This item has changed since it was shown, so nothing was done. Here it is now.";
const UNANSWERED = "No answer came, so that may have been done. Here is the item as it is now.";

/** `show` shows a cluster afresh, by default the one on view. Outcomes go to the `view`. */
export function clusterEditor(catalogue, show) {
  const base = path`catalogs/${catalogue}`;
  const view = Object.assign(new Region(), { className: "outcome" });

  function tell(...message) {
    view.set(notice(...message));
    view.takeFocus();
  }

  /** One that contradicts an earlier decision is made only if the visitor insists. */
  async function decide(address, request, onMade) {
    try {
      onMade(await post(`${base}/clusters/${address}`, { ...request, by: reviewerName() }));
    } catch (error) {
      if (error.isUnanswered || OUTDATED.includes(error.code)) {
        tell("review", error.isUnanswered ? UNANSWERED : CHANGED);
        return show();
      }
      if (error.code !== "contradicts_decision") throw error;
      const insist = () => decide(address, { ...request, override: true }, onMade);
      const advice = error.message
        .replace(/[^.]*`override`[^.]*\.$/, "")
        .replace(/^Label \d+/, "An answer given in Review");
      tell("review", advice, actionButton("Overrule it", view, insist));
    }
  }

  /** Ids of clusters may change in an undo, so the page follows one of the products. */
  function undoButton(decision, product, attributes) {
    async function undo() {
      await remove(base + path`/decisions/${decision.id}`);
      tell("match", "Undone.");
      show((await get(base + path`/products/${product.id}`)).cluster);
    }
    return actionButton("Undo", view, undo, attributes);
  }

  function takeOutButton(cluster, product) {
    const onMade = ({ clusters: [rest, alone], decision }) => {
      const link = clusterLink(catalogue, alone.id, "Open its item");
      const staying = cluster.products.find(({ id }) => id !== product.id);
      tell(
        "match",
        `“${product.name}” is now an item of its own.`,
        link,
        undoButton(decision, staying),
      );
      show(rest.id);
    };
    const split = () => decide(`${cluster.id}/split`, { products: [product.id] }, onMade);
    return actionButton("Take out", view, split, { "aria-label": `Take out ${product.id}` });
  }

  function mergeButton(cluster, other, name) {
    const onMade = ({ cluster: merged, decision }) => {
      tell("match", `Merged with “${name}”.`, undoButton(decision, cluster.products[0]));
      show(merged.id);
    };
    const merge = () => decide("merge", { clusters: [cluster.id, other] }, onMade);
    return actionButton("Merge", view, merge, { "aria-label": `Merge with ${name}` });
  }

  function mergeCard(cluster, explained) {
    const region = new Region();
    const box = textBox({
      type: "search",
      placeholder: "Words, SKU, id or barcode",
      "aria-label": "Find the other item",
      oninput: () => box.value || find(),
    });
    const find = () => region.show(() => (box.value.trim() ? found(box.value.trim()) : near()));

    async function near() {
      const item = ({ cluster: other, product, score, verdict }) =>
        li(
          div(productLine(product, { catalogue }), verdictBadge({ decision: verdict, score })),
          mergeButton(cluster, other, product.name),
        );
      const { near: others } = await explained.catch(() => ({ near: [] }));
      if (!others.length) return hint("No other item comes close. Search for one.");
      return ul({ class: "list" }, others.map(item));
    }

    function found(q) {
      const item = ({ id, name, products }) =>
        li(
          div(clusterLink(catalogue, id, bdi(name)), hint(offers(products))),
          id === cluster.id ? hint("This item") : mergeButton(cluster, id, name),
        );
      const [list, ifNone] = [ul({ class: "list" }), empty("No such item")];
      const options = { query: { q }, limit: FOUND_AT_ONCE, list, item, ifNone };
      return paged(`${base}/clusters`, "clusters", options);
    }

    find();
    return card("Merge with another item", inlineForm(find, box, button("Search")), region);
  }

  function historyCard({ id, products: [product] }) {
    const undo = (decision) =>
      undoButton(decision, product, { "aria-label": `Undo decision ${decision.id}` });
    return card(
      "Decisions",
      loaded(() => decisionList(catalogue, { cluster: id }, undo)),
    );
  }

  return { view, takeOutButton, mergeCard, historyCard };
}

/** The name that decisions are recorded under, which the Review page shares. */
export function nameField() {
  const onchange = () => (box.value.trim() ? setReviewerName(box.value) : forgetReviewerName());
  const box = textBox({ placeholder: "Your name", maxlength: 100, onchange });
  box.value = reviewerName() ?? "";
  return field("Record my changes as", box);
}

/** Newest first. `action` gives what stands beside each. */
export function decisionList(catalogue, query, action = () => null) {
  const item = (decision) =>
    li(div(div(describe(catalogue, decision)), hint(signature(decision))), action(decision));
  const ifNone = hint("None yet. A merge or a listing taken out holds through every later run.");
  const options = { query, limit: FOUND_AT_ONCE, list: ul({ class: "list" }), item, ifNone };
  return paged(path`catalogs/${catalogue}/decisions`, "decisions", options);
}

export function signature({ by, created_at, note }) {
  return [by && [bdi(by), ", "], when(created_at), note && [": ", bdi(note)]];
}

function offers(products) {
  const each = products
    .slice(0, FOUND_AT_ONCE)
    .map((one) => `${one.source ?? one.id} ${money(one)}`);
  return `${counted(products.length, "listing")}: ${each.map((text) => text.trim()).join(", ")}`;
}

function describe(catalogue, { kind, groups }) {
  const smallestFirst = groups.toSorted((a, b) => a.length - b.length);
  const [first, ...rest] = smallestFirst.map((ids) => some(catalogue, ids));
  const [verb, word] = kind === "merge" ? ["Merged ", " with "] : ["Parted ", " from "];
  return [verb, first, rest.map((group) => [word, group])];
}

/** A decision holds only ids. The id stays on view if its product has been deleted since. */
function some(catalogue, [id, ...others]) {
  const label = span(bdi(id));
  get(path`catalogs/${catalogue}/products/${id}`).then(
    ({ cluster, name, source }) =>
      fill(label, clusterLink(catalogue, cluster, bdi(name)), " (", bdi(source ?? id), ")"),
    () => {},
  );
  return [label, others.length > 0 && ` and ${counted(others.length, "other")}`];
}
