import { svg } from "../lib/dom.js";

const ICON_PATHS = {
  bell: "M4 17l2-3V9a6 6 0 0 1 12 0v5l2 3zM10 20.5a2.5 2.5 0 0 0 4 0",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  play: "M7 4.5v15L19 12z",
  pause: "M8 5v14M16 5v14",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  theme: "M20 14a8 8 0 1 1-10-10 6.5 6.5 0 0 0 10 10z",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M9 12h10",
};

/** @param {keyof typeof ICON_PATHS} name */
export function icon(name) {
  return svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: ICON_PATHS[name] }),
  );
}
