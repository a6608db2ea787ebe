// Keyboard shortcuts. A held key or a double click triggers one action.

import { createTable, el, showDialog } from "./dom.js";

const KEY_DESCRIPTIONS = [
  ["a", "Accept the fact on the screen"],
  ["r", "Reject it"],
  ["s", "Skip it"],
  ["u", "Undo your last verdict"],
  ["n", "Type a reason for this fact's verdict"],
  ["c", "Correct its relation, direction or entities"],
  ["t", "Correct its dates"],
  ["d", "Read its first document"],
  ["j k ↓ ↑", "Move in the list"],
  ["x", "Select it, to decide many at once"],
  ["/", "Search"],
  ["Enter Esc", "Leave a box, so that the keys work again"],
];
const REPEATABLE_KEYS = new Set(["j", "k", "ArrowDown", "ArrowUp"]);
const TEXT_INPUT_SELECTOR = "input:not([type=checkbox]), select, textarea";

export const showKeys = () =>
  showDialog("Keys", createTable(["Key", "Action"], KEY_DESCRIPTIONS.map(([keys, action]) => [keys.split(" ").map((key) => el("kbd", {}, key)), action])));

// `actions` maps keys to handlers, which stay bound until `signal` is aborted.
export function bindKeys(actions, signal) {
  const handleKeyDown = (event) => {
    const isCaptured = event.target.matches(TEXT_INPUT_SELECTOR) || document.querySelector("dialog[open]");
    if (isCaptured || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    if (!event.repeat || REPEATABLE_KEYS.has(event.key)) actions[event.key](event);
  };
  addEventListener("keydown", handleKeyDown, { signal });
}

addEventListener("keydown", (event) => {
  const isBlurKey = event.key === "Escape" || (event.key === "Enter" && !event.target.matches("textarea"));
  if (event.target.matches("button") && event.repeat && event.key !== "Tab") event.preventDefault();
  if (isBlurKey && !event.isComposing && event.target.matches(TEXT_INPUT_SELECTOR) && !event.target.closest("dialog")) {
    if (event.key === "Escape") event.preventDefault(); // It would empty a search box.
    event.target.blur();
  }
});

// A select element that was changed with the pointer is blurred, or the next key would pick another option.
let isPointerInUse = false;
addEventListener("pointerdown", () => (isPointerInUse = true), { capture: true });
addEventListener("keydown", () => (isPointerInUse = false), { capture: true });
addEventListener("change", ({ target }) => isPointerInUse && target.matches("select") && !target.closest("dialog") && target.blur());

addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button");
    if (!button || !event.detail) return;
    button.blur(); // Or a later Enter would press it again.
    if (event.detail > 1 && !button.matches(".skip")) event.stopPropagation();
  },
  { capture: true },
);
