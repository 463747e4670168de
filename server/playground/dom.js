// Small helpers for the page. Strings only ever become text nodes, never markup.
export const $ = (selector) => document.querySelector(selector);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const button = (label, onclick, properties) => make("button", { type: "button", onclick, ...properties }, label);

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const rounded = (value, digits = 3) =>
  Math.abs(value) >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits);
