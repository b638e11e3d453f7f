export const byId = (id) => document.getElementById(id);

/** Strings among the children become text nodes, so a label or a file name is never markup. */
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function icon(name) {
  const symbol = shape("use", { href: `static/icons.svg#${name}` });
  return shape("svg", { class: "icon", "aria-hidden": true }, symbol);
}

/** Set CSS variables, named without their dashes. */
export function styled(node, variables) {
  for (const [name, value] of Object.entries(variables)) node.style.setProperty(`--${name}`, value);
  return node;
}

/** Call `use` with the files chosen through `button`, which stands in for a hidden file input. */
export function onFilesChosen(button, input, use) {
  button.onclick = () => input.click();
  input.onchange = () => {
    if (input.files.length) use([...input.files]);
    input.value = ""; // or choosing the same file again would be no change
  };
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
