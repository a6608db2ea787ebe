// DOM element factories. Strings only ever become text nodes, never markup.

const SVG_TAGS = new Set(["svg", "g", "line", "polyline", "circle", "text", "title"]);

// Children may be nested in arrays. Those that are false, null or undefined are left out.
export function setChildren(node, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) fragment.append(child);
  node.replaceChildren(fragment);
  return node;
}

export function el(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) node.setAttribute(name, value);
  }
  return setChildren(node, children);
}

// The URL fragment of a page. Empty parameters are left out.
export function buildHref(page, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value || value === 0));
  return query.size ? `#${page}?${query}` : `#${page}`;
}

export const rerenderPage = () => dispatchEvent(new Event("hashchange"));

export const createLink = (page, parameters, ...children) => el("a", { href: buildHref(page, parameters) }, children);
export const createWarning = (text) => el("p", { class: "callout warning" }, text);
export const createNote = (...children) => el("p", { class: "dim" }, children);
export const createTag = (text, className = "") => el("span", { class: `tag ${className}` }, text);
export const createField = (label, control, className = "") => el("label", { class: `field ${className}` }, el("span", {}, label), control);
export const createCard = (title, ...children) => el("section", { class: "card" }, el("h2", {}, title), children);
export const createPage = (title, ...children) => el("div", { class: "page" }, el("h1", {}, title), children);

export const createButton = (label, onclick, { key, className } = {}) =>
  el("button", { type: "button", class: className, onclick }, label, key && el("kbd", { "aria-hidden": true }, key));

export const createPrimaryButton = (label, onclick) => createButton(label, onclick, { className: "primary" });

export const createSelect = (options, attributes = {}) =>
  el("select", attributes, options.map(([value, label]) => el("option", { value }, label)));

export const createRow = (cells, tag = "td") => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));

export const createTable = (header, rows) =>
  el("div", { class: "scroll" }, el("table", {}, el("thead", {}, createRow(header, "th")), el("tbody", {}, rows.map((cells) => createRow(cells)))));

export function showMessage(text, className = "") {
  setChildren(document.querySelector("#message"), text).className = className;
}

export function setTitle(text) {
  document.title = `${text} · ${document.querySelector("#workspace").textContent} · factmill`;
}

// Shows a modal dialog. `choices` maps values to buttons. Resolves to the clicked button's value, or to "".
export function showDialog(title, body, choices = {}) {
  const dialog = el("dialog", { "aria-label": title });
  const cancel = createButton(Object.keys(choices).length ? "Cancel" : "Close", () => dialog.close());
  for (const [value, button] of Object.entries(choices)) button.addEventListener("click", () => dialog.close(value));
  setChildren(dialog, el("h2", {}, title), el("div", { class: "body" }, body), el("div", { class: "buttons" }, Object.values(choices), cancel));
  document.body.append(dialog);
  dialog.showModal();
  // A keystroke that was meant for the page must not confirm the dialog.
  cancel.focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}
