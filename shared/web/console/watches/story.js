import { api } from "../lib/api.js";
import { externalLink, fill, h } from "../lib/dom.js";
import { counted } from "../lib/numbers.js";
import { relativeTime } from "../lib/time.js";
import { report } from "../ui/notes.js";

const ARTICLES_SHOWN = 20;

/** A story, with its articles a click away. @param {Story} story @param {Article} match @param {...Child} children */
export function storyEntry({ story_id, title, url, outlets, count, published_at }, match, ...children) {
  const articles = h("ul", "plain");
  // Each look is charged, so it waits until it is asked for.
  const load = () =>
    api("GET", `stories/${encodeURIComponent(story_id)}`, { query: { limit: ARTICLES_SHOWN } }).then(
      (/** @type {{ articles: Article[] }} */ story) => fill(articles, story.articles.map(articleLine)),
      (error) => report(error, articles),
    );
  const details = h(
    "details",
    {},
    h("summary", {}, counted(count, "article"), " · ", relativeTime(published_at)),
    articles,
  );
  details.addEventListener("toggle", load, { once: true });
  const matched = match.title !== title && h("p", "muted", "Matched: ", externalLink(match.url, match.title));
  const reach = h("div", "reach", h("strong", {}, outlets), " ", h("small", {}, outlets === 1 ? "outlet" : "outlets"));
  return h("li", "story", reach, h("div", {}, h("h3", {}, externalLink(url, title)), matched, details, children));
}

/** @param {Article} article */
function articleLine({ title, url, source }) {
  return h("li", {}, externalLink(url, title), " ", h("small", {}, source));
}
