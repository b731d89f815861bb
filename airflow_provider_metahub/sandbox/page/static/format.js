// Numbers and times as words.

export const count = new Intl.NumberFormat("en").format;

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const moment = (ms) => new Date(ms).toLocaleString("sv");

export function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  const [tenths, seconds, minutes] = [100, 1000, 60_000].map((unit) => Math.round(ms / unit));
  if (tenths < 600) return `${(tenths / 10).toFixed(1)} s`;
  return seconds < 3600 ? inTwoUnits(seconds, "min", "s") : inTwoUnits(minutes, "h", "min");
}

function inTwoUnits(amount, large, small) {
  return `${count(Math.floor(amount / 60))} ${large}${amount % 60 ? ` ${amount % 60} ${small}` : ""}`;
}
