// An input that selects an entity by name. Homonyms are distinguished by type and id.

import { discardStaleResults, getJson } from "./api.js";
import { createButton, createField, createNote, el, setChildren } from "./dom.js";
import { createNewEntityTag, formatTypesAndId } from "./formatting.js";

// `node` sends a "entitychange" event whenever `selected` changes, which is null during typing.
// With `allowsNew`, the typed name can be chosen as a new entity.
export function createEntityPicker(label, initial = null, { values = false, allowsNew = false } = {}) {
  const searchEntities = discardStaleResults((text) => text && getJson("search", { text, values }));
  const input = el("input", { type: "search", placeholder: values ? "Name, id, date or number" : "Name or id", autocomplete: "off", oninput: showSuggestions });
  const suggestionList = el("div", { class: "suggestions" });
  const picker = { node: el("div", { class: "picker" }, createField(label, input), suggestionList), selected: null, select: selectEntity };

  function setSelected(entity) {
    picker.selected = entity;
    picker.node.dispatchEvent(new Event("entitychange", { bubbles: true }));
  }

  function selectEntity(entity) {
    searchEntities("");
    input.value = entity?.name ?? "";
    setChildren(suggestionList, entity && el("small", {}, formatTypesAndId(entity)));
    setSelected(entity);
  }

  async function showSuggestions() {
    setSelected(null);
    const results = await searchEntities(input.value.trim());
    if (!results) return setChildren(suggestionList);
    const createOption = (entity) =>
      createButton([entity.name, " ", createNewEntityTag(entity.entity_id), el("small", {}, formatTypesAndId(entity))], () => selectEntity(entity));
    const newOption = allowsNew && results.new_entity && createButton(`New entity “${results.new_entity.name}”`, () => selectEntity(results.new_entity), { className: "quiet" });
    setChildren(suggestionList, results.entities.map(createOption), !results.entities.length && createNote("No entity has such a name."), results.more && createNote("There are more. Type more of the name."), newOption);
  }

  selectEntity(initial);
  return picker;
}
