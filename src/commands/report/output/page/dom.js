
"use strict";

const byId = (id) => document.getElementById(id);

/** Makes an element. A string among the children becomes a text node, never markup. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Replaces an element's children with any number of others. */
function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

const plain = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 }).format;
const signed = (n) => (n > 0 ? "+" : n < 0 ? "−" : "") + plain(Math.abs(n));
const count = (n, noun) => `${plain(n)} ${noun}${n === 1 ? "" : "s"}`;
const tone = (growth) => (growth > 0 ? "worse" : growth < 0 ? "better" : "faint");

/** How often each key occurs. */
function tally(items, keyOf) {
  const counts = new Map();
  for (const item of items) {
    const key = keyOf(item);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}
