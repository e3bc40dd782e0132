// Mending a cluster by hand: taking a listing out, merging with another, and undoing either.

import { get, path, post, remove } from "../../lib/api.js";
import { html } from "../../lib/dom.js";
import { counted, money, when } from "../../lib/format.js";
import { actionButton, inlineForm, textBox } from "../../parts/forms.js";
import { card, hint } from "../../parts/layout.js";
import { paged } from "../../parts/paged.js";
import { clusterLink, productLine } from "../../parts/product.js";
import { empty, loaded, notice, Region } from "../../parts/states.js";
import { verdictBadge } from "../../parts/verdict.js";

const { bdi, button, div, li, ul } = html;

const FOUND_AT_ONCE = 5;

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
      onMade(await post(`${base}/clusters/${address}`, request));
    } catch (error) {
      if (error.isUnanswered) show(); // It may have been made.
      if (error.code !== "contradicts_decision") throw error;
      const insist = () => decide(address, { ...request, override: true }, onMade);
      const advice = error.message.replace(/[^.]*`override`[^.]*\.$/, "");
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

  function historyCard(cluster) {
    const item = (decision) =>
      li(
        div(describe(decision), hint(signature(decision))),
        undoButton(decision, cluster.products[0], { "aria-label": `Undo decision ${decision.id}` }),
      );
    const ifNone = hint("None yet. A merge or a listing taken out holds through every later run.");
    const options = { query: { cluster: cluster.id }, list: ul({ class: "list" }), item, ifNone };
    return card(
      "Decisions",
      loaded(() => paged(`${base}/decisions`, "decisions", options)),
    );
  }

  return { view, takeOutButton, mergeCard, historyCard };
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

function describe({ kind, groups }) {
  const [first, ...rest] = groups.toSorted((a, b) => a.length - b.length).map(some);
  const [verb, word] = kind === "merge" ? ["Merged ", " with "] : ["Parted ", " from "];
  return [verb, first, rest.map((group) => [word, group])];
}

function some([id, ...others]) {
  return [bdi(id), others.length > 0 && ` and ${counted(others.length, "other")}`];
}
