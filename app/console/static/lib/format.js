// Numbers, times and names as people read them.

const LOCALE = "en-GB";
const NONE = "–";

export function number(value, digits = 0) {
  const places = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value?.toLocaleString(LOCALE, places) ?? NONE;
}

/** With two decimals, or three where the price has them. Empty for a product with no price. */
export function money({ price, currency }, unit) {
  if (price === null) return "";
  const places = { minimumFractionDigits: 2, maximumFractionDigits: 3 };
  const amount = `${price.toLocaleString(LOCALE, places)} ${currency ?? ""}`.trim();
  return unit ? `${amount}/${unit}` : amount;
}

/** A median or a price by the unit. A third decimal would read as thousands in much of the world. */
export function computedMoney(amount, { currency, unit }) {
  return money({ price: amount >= 1 ? Math.round(amount * 100) / 100 : amount, currency }, unit);
}

export function shortened(text, length) {
  const letters = [...(text ?? "")];
  return letters.length > length ? `${letters.slice(0, length).join("").trimEnd()}…` : text;
}

export function percent(share, digits = 0) {
  return typeof share === "number" ? `${number(share * 100, digits)}%` : NONE;
}

export function signed(value, digits = 1) {
  return `${value < 0 ? "−" : "+"}${number(Math.abs(value), digits)}`;
}

export function signedPercent(share) {
  return share ? `${signed(share * 100)}%` : "0%";
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function when(time) {
  return new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
}

/** `shared_model_code` reads "Shared model code". */
export function sentence(name) {
  return name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}
