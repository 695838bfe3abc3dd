// Finding things: the links and the pickers. Every figure is on the page without any script.

/** @type {HTMLAnchorElement[]} */
const links = [...document.querySelectorAll("nav a")].filter((link) => link instanceof HTMLAnchorElement);
/** @param {HTMLAnchorElement} link */
const targetOf = (link) => document.getElementById(link.hash.slice(1));

/**
 * Unfolds a section and scrolls to it.
 * @param {HTMLAnchorElement} link
 */
function goTo(link) {
  const target = targetOf(link);
  if (!target) return;
  target.querySelector(":scope > details")?.setAttribute("open", "");
  target.setAttribute("tabindex", "-1");
  target.focus({ preventScroll: true });
  const room =
    (link.parentElement?.offsetHeight ?? 0) + Number.parseFloat(getComputedStyle(target).scrollMarginTop);
  scrollBy(0, target.getBoundingClientRect().top - room);
}

for (const link of links) {
  link.addEventListener("click", (event) => {
    // In a notebook's frame, following the link would load the notebook's own address.
    event.preventDefault();
    if (location.protocol !== "about:" && location.hash !== link.hash) history.pushState(null, "", link.hash);
    goTo(link);
  });
}

for (const kind of ["load", "hashchange"]) {
  addEventListener(kind, () => links.filter((link) => link.hash === location.hash).forEach(goTo));
}

addEventListener("scroll", () => {
  const current = links.findLast((link) => (targetOf(link)?.getBoundingClientRect().top ?? 0) < 100);
  if (!current || current.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  current.parentElement?.scrollTo({ left: current.offsetLeft - 120, behavior: "smooth" });
});

for (const picker of document.querySelectorAll("select")) {
  const members = picker.closest(".picker")?.parentElement?.querySelectorAll(".member");
  if (!members) continue;
  const pick = () => {
    for (const [at, member] of members.entries())
      member.classList.toggle("unpicked", at !== picker.selectedIndex);
  };
  picker.addEventListener("change", pick);
  picker.closest(".picker")?.removeAttribute("hidden");
  pick();
}
