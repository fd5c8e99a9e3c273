/** Make elements. Children that are strings become text nodes, so users' text stays text. */

export type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, ...children);
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  return parent;
}

export function div(classes: string, ...children: Child[]): HTMLDivElement {
  return element("div", { class: classes }, ...children);
}

export function span(classes: string, ...children: Child[]): HTMLSpanElement {
  return element("span", { class: classes }, ...children);
}

/** `name` is for a button whose face is a symbol. */
export function button(face: Child, act: () => void, name = ""): HTMLButtonElement {
  const made = element("button", name ? { title: name, "aria-label": name } : {}, face);
  made.onclick = (event) => {
    event.stopPropagation();
    act();
  };
  return made;
}

export function menu(name: string, choices: string[], choose: (nth: number) => void) {
  const options = choices.map((choice) => element("option", {}, choice));
  const made = element("select", { "aria-label": name, title: name }, ...options);
  made.onchange = () => choose(made.selectedIndex);
  return made;
}

/** Keys that are taken here do not reach the notebook's own shortcuts. */
export function onKeys(target: HTMLElement, actions: Record<string, () => void>): void {
  target.addEventListener("keydown", (event) => {
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    const runsCell = event.shiftKey && event.key === "Enter";
    if (isChord || runsCell || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    actions[event.key]();
  });
}
