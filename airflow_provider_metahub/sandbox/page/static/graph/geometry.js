// Rectangles, each given by its centre `x` and `y`, its `width` and its `height`.

const PADDING = 16;

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export const nearest = (boxes, point) => boxes.toSorted((a, b) => distance(a, point) - distance(b, point))[0];

export const cornerOf = (box) => ({ x: box.x - box.width / 2, y: box.y - box.height / 2 });

export const overlap = (a, b) =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

export const isMostlyIn = (a, b) =>
  Math.abs(a.x - b.x) < Math.max(a.width, b.width) / 2 && Math.abs(a.y - b.y) < Math.max(a.height, b.height) / 2;

export function around(boxes) {
  const [[x, width], [y, height]] = [["x", "width"], ["y", "height"]].map(([axis, length]) => {
    const least = Math.min(...boxes.map((box) => box[axis] - box[length] / 2));
    const most = Math.max(...boxes.map((box) => box[axis] + box[length] / 2));
    return [(least + most) / 2, most - least + 2 * PADDING];
  });
  return { x, y, width, height };
}
