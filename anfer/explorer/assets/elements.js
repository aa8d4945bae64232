// Making elements. Children that are strings become text nodes, so the user's text is never read as markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const item = (action, ...children) => html("button", { class: "item", onclick: action }, children);
const code = (text, style = "") => html("code", { class: style }, text);
const small = (...children) => html("small", {}, children);
const remark = (text) => html("p", { class: "faint" }, text);
const clip = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function current(element, isCurrent) {
  element.setAttribute("aria-current", isCurrent);
  return element;
}

const PAGEFUL = 100;

// A heading and a row for each thing, made a pageful at a time. Nothing if there are no things.
function section(title, things, row, atFirst = PAGEFUL) {
  const from = (start, end) => {
    const rows = things.slice(start, end).map(row);
    const left = things.length - end;
    const more = item(() => {
      const next = from(end, end + PAGEFUL);
      more.replaceWith(...next);
      next[0].focus();
    }, small(`${left} more…`));
    return left > 0 ? [...rows, more] : rows;
  };
  return things.length ? [html("h2", {}, title), from(0, atFirst)] : [];
}

function grouped(things, keyOf) {
  const groups = new Map();
  for (const thing of things) {
    const key = keyOf(thing);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(thing);
  }
  return groups;
}
