"""The parts of the page, and measurements of what the browser drew."""

from urllib.parse import urlencode

# Walks along each edge, and names the boxes that it passes through.
_BOXES_ON_EDGES = """() => {
  const boxes = [...document.querySelectorAll(".node")].map((node) => ({ key: node.dataset.key,
    x: node.offsetLeft, y: node.offsetTop, width: node.offsetWidth, height: node.offsetHeight }));
  const crossed = new Set();
  for (const path of document.querySelectorAll(".edge, .column-edge")) {
    for (let along = path.getTotalLength(); along > 0; along -= 12) {
      const { x, y } = path.getPointAtLength(along);
      const box = boxes.find((b) => x > b.x + 2 && x < b.x + b.width - 2 && y > b.y && y < b.y + b.height);
      if (box) crossed.add(box.key);
    }
  }
  return [...crossed];
}"""


def visit(tab, sandbox, urn, **more):
    tab.goto(f"{sandbox.url}/#{urlencode({'urn': urn, **more})}")


def heading(tab):
    return tab.get_by_role("heading", level=1)


def region(tab, name):
    return tab.get_by_role("region", name=name)


def cells(tab, section, column):
    return region(tab, section).locator(f'td[data-label="{column}"]')


def results(tab):
    return tab.get_by_role("navigation").get_by_role("link")


def node(tab, label):
    return tab.locator(".node").filter(has=tab.locator(".name").and_(tab.get_by_text(label, exact=True)))


def lit_columns(tab):
    return set(tab.locator(".column.lit").evaluate_all("links => links.map(link => link.ariaLabel)"))


def boxes_on_edges(tab):
    return tab.evaluate(_BOXES_ON_EDGES)


def scale(tab):
    return tab.locator(".drawing").evaluate("drawing => Number(drawing.style.scale)")


def smallest_text_px(tab):
    sizes = "parts => Math.min(...parts.map(part => parseFloat(getComputedStyle(part).fontSize)))"
    return tab.locator(".node *").evaluate_all(sizes) * scale(tab)


def overflowing(tab, selector):
    """The text of the elements that are too narrow for what they hold."""
    too_narrow = "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.textContent)"
    return tab.locator(selector).evaluate_all(too_narrow)


def place_of(locator):
    box = locator.bounding_box()
    return box["x"], box["y"]
