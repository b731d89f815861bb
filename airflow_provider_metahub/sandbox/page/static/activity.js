// Which runs and events are on show. New rows push the oldest out of a list, so they wait while the reader is in it.

const FIRST_ROWS = 30;
const MORE_ROWS = 100;
const LISTS = {
  runs: { title: "Runs", more: "moreRuns" },
  events: { title: "Recent events", more: "moreEvents" },
};

function isBeingRead(title) {
  const rows = document.querySelector(`section[data-key="${title}"] .rows`);
  const selection = getSelection();
  return rows && (rows.scrollTop > 0 || rows.contains(document.activeElement) ||
    (!selection.isCollapsed && rows.contains(selection.anchorNode)));
}

export class Activity {
  limits = { runs: FIRST_ROWS, events: FIRST_ROWS };
  #shown = {};

  extend(list) {
    this.limits[list] += MORE_ROWS;
    this.release(list);
  }

  release(list) {
    delete this.#shown[list];
  }

  /** What to show of the sandbox's answer. `waiting` has the number of new rows that each list holds back. */
  update(fresh) {
    const shown = { ...fresh, waiting: {} };
    for (const [list, { title, more }] of Object.entries(LISTS)) {
      const pushedOut = this.#shown[list] ? fresh[more] - this.#shown[more] : 0;
      if (pushedOut <= 0 || !isBeingRead(title)) continue;
      shown.waiting[list] = pushedOut + fresh[list].length - this.#shown[list].length;
      Object.assign(shown, { [list]: this.#shown[list], [more]: this.#shown[more] });
    }
    this.#shown = { ...shown };
    return shown;
  }
}
