import { element, icon } from "./dom.js";
import { capitalised } from "./format.js";

/** Explain `problem` in `place`, an alert region. `extras` offer a way out. */
export function showProblem(place, problem, ...extras) {
  if (!problem.title) console.error(problem);
  const words = element(
    "div",
    {},
    element("strong", {}, problem.title ?? "Something went wrong"),
    element("p", {}, capitalised(problem.message)),
  );
  place.replaceChildren(element("div", { class: "notice" }, icon("alert"), words, ...extras));
}
