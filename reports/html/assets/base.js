/*
 * What the other scripts share. The build joins the files of this folder, in the order of their
 * names, into one module. Text from the report is only ever set with textContent.
 */
/* exported element, shape, takeTitle */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @returns {SVGElement}
 */
function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  return made;
}

/**
 * Removes a shape's title, so that the browser's own tooltip does not double ours.
 * @param {Element} owner
 * @returns {string}
 */
function takeTitle(owner) {
  const title = owner.querySelector("title");
  if (!title) {
    return "";
  }
  title.remove();
  return title.textContent || "";
}
