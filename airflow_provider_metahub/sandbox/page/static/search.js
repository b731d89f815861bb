// The search box and its results.

import { get, latest } from "./api.js";
import { address, breakable, button, byId, caption, html, typeName } from "./elements.js";
import { count } from "./format.js";
import { patch } from "./patch.js";
import { controlsOf, moveWithKeys, nextInList, setTabStop } from "./roving.js";

const STEP = 100;

export class Search {
  #type = "";
  #limit = STEP;
  #current;

  constructor(onError) {
    this.refresh = latest((signal) => this.#load(signal), onError);
    const [box, results] = [byId("query"), byId("results")];
    box.addEventListener("input", () => this.#restart());
    box.addEventListener("keydown", (event) => this.#onKey(event));
    for (const name of ["focus", "input"]) box.addEventListener(name, () => this.unfold(true));
    results.addEventListener("click", (event) => event.target.closest("a") && this.unfold(false));
    moveWithKeys(results, (key, control) => nextInList(controlsOf(results), key, control) ?? (key === "ArrowUp" && box));
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      box.focus();
    });
  }

  /** A phone has no room for the results beside an entity. */
  unfold(isOpen) {
    document.body.classList.toggle("searching", isOpen);
  }

  mark(urn) {
    this.#current = urn;
    for (const each of byId("results").querySelectorAll("a")) each.ariaCurrent = each.dataset.key === urn ? "page" : null;
  }

  async #onKey(event) {
    if (event.key === "Escape") this.unfold(false);
    if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    // The results on show may still be those of the letters before.
    await this.refresh();
    byId("results").querySelector("a")?.[event.key === "Enter" ? "click" : "focus"]();
  }

  #restart() {
    this.#limit = STEP;
    byId("results").scrollTop = 0;
    this.refresh();
  }

  async #more() {
    const shown = this.#limit;
    this.#limit += STEP;
    await this.refresh();
    byId("results").children[shown]?.focus();
  }

  async #load(signal) {
    const found = await get("search", { query: byId("query").value, type: this.#type, limit: this.#limit }, signal);
    const types = [...new Set([...Object.keys(found.counts), this.#type])].filter(Boolean);
    patch(byId("types"), types.map((type) => this.#filter(type, found.counts[type] ?? 0)));
    const cut = found.total - found.results.length;
    patch(byId("results"), [
      found.results.map((card) => html("a", { href: address(card.urn), "data-key": card.urn },
        html("b", {}, breakable(card.name)), html("span", { class: "faint" }, caption(card)))),
      cut > 0 && button(() => this.#more(), `Show ${Math.min(cut, STEP)} more`),
    ]);
    const total = `${count(found.total)} found${cut ? `, first ${count(found.results.length)} shown` : ""}`;
    patch(byId("total"), [new Text(total)]);
    this.mark(this.#current);
    setTabStop(byId("results"));
  }

  #filter(type, number) {
    const onclick = () => {
      this.#type = type === this.#type ? "" : type;
      this.#restart();
    };
    const attributes = { onclick, "data-key": type, "aria-pressed": String(type === this.#type) };
    return html("button", attributes, `${typeName(type).replace(/y$/, "ie")}s ${count(number)}`);
  }
}
