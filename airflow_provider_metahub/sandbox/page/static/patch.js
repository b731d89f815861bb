// Brings the document up to date in place. What has not changed is not touched, so it keeps its scroll position, its
// selected text and the focus.

// The reader, or code that runs after a patch, sets these.
const STATE = new Set(["open", "style", "tabindex"]);
const HANDLERS = ["onclick", "ontoggle"];

/**
 * Makes `parent` hold the equal of `children`. Elements are paired by `data-key`, or else by tag in order. The inside
 * of an element with `data-slot` belongs to other code.
 */
export function patch(parent, children) {
  const focused = document.activeElement;
  patchChildren(parent, children.flat(Infinity).filter(Boolean));
  // An element that had to move has lost the focus.
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patchChildren(parent, wanted) {
  const unpaired = Map.groupBy(parent.childNodes, keyOf);
  const nodes = wanted.map((node) => {
    const old = unpaired.get(keyOf(node))?.shift();
    return old ? update(old, node) : node;
  });
  for (const node of [...unpaired.values()].flat()) node.remove();
  // Moving the node that holds the selection would clear it, so the others move round it.
  const pinned = nodes.findIndex((node) => node.contains(getSelection().anchorNode));
  let next = parent.firstChild;
  nodes.forEach((node, index) => {
    if (index < pinned && next === nodes[pinned]) next.before(node);
    else if (node === next || index === pinned) next = node.nextSibling;
    else parent.insertBefore(node, next);
  });
}

function update(old, node) {
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!STATE.has(name) && !node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) if (old[name] !== node[name]) old[name] = node[name];
  if (!node.hasAttribute("data-slot")) patchChildren(old, [...node.childNodes]);
  return old;
}
