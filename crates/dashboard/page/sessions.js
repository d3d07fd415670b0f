// Conversations, their briefs, and search.

import { card } from "./board.js";
import {
  OUTSIDE, address, chatPicker, faint, heading, latestChats, markdown, picker, section, when, whenLoaded,
} from "./parts.js";
import { once, read, redraw, slowly } from "./server.js";
import { h } from "./vendor/preact.js";

/** @typedef {import("./parts.js").Params} Params */
/** @typedef {import("./parts.js").Child} Child */
/** @typedef {import("./parts.js").Chat} Chat */
/** @typedef {import("./parts.js").Markdown} Markdown */
/** @typedef {{ id: string, title: string, author: string, chat: Chat, at: number }} SessionRow */
/** @typedef {{ id: string, session: string, purpose: string, from: string, to: string, at: number }} BriefRow */
/**
 * @typedef {{
 *   row: SessionRow, predecessors: SessionRow[], successors: SessionRow[], briefs: BriefRow[],
 *   children: import("./board.js").TaskRow[]
 * }} Session
 */
/** @typedef {{ kind: string, title: string, text: string, markdown: ?Markdown[], at: ?number, brief: ?string }} Entry */
/** @typedef {{ entries: Entry[], next: number, has_more: boolean }} History */
/** @typedef {{ text: string, who: string, at: ?number, session: ?string, chat: string, link: ?string }} Hit */

/** How many further pages of each history have been asked for. @type {Map<string, number>} */
const morePages = new Map();

/** @param {Entry} entry @param {string} session @param {boolean} foldsReplies */
function entry({ kind, title, text, markdown: tree, at, brief }, session, foldsReplies) {
  const time = at && h("time", { class: "faint" }, when(at));
  /** @param {string} preview @param {Child} whole */
  const folded = (preview, whole) =>
    h("details", null, h("summary", null, h("b", null, title), " ", preview.slice(0, 200)), whole);
  let content;
  if (kind === "detail" || kind === "failure") {
    content = folded(text, h("pre", null, text));
  } else if (tree && foldsReplies && JSON.stringify(tree).length > 1_000) {
    content = folded("wrote at length", markdown(tree));
  } else {
    const name = brief ? h("a", { href: address("brief", { session, id: brief }) }, title) : title;
    content = [h("p", { class: "who" }, name, " ", time), tree ? markdown(tree) : text && h("p", { class: "words" }, text)];
  }
  return h("li", { class: kind }, content);
}

/**
 * A page that has been read never changes, so only the empty one after the last is asked for again.
 * @param {string} session
 * @param {boolean} foldsReplies
 */
export function history(session, foldsReplies) {
  const asked = morePages.get(session) ?? 0;
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Child} */
  let end;
  for (let from = 0, fullPages = 0; ; ) {
    const start = from;
    /** @type {import("./server.js").Loaded<History>} */
    const loaded = read("history", { session, from }, (page) => (page.next > start ? Infinity : 1_500));
    const page = loaded.value;
    if (!page || page.next === from) {
      end = (loaded.error || !entries.length) && whenLoaded(loaded, () => null);
      break;
    }
    entries.push(...page.entries);
    from = page.next;
    if (page.has_more && ++fullPages > asked) {
      const onClick = () => (morePages.set(session, asked + 1), redraw());
      end = h("button", { class: "more", onClick }, "Show what came next");
      break;
    }
  }
  return [h("ol", { class: "history" }, entries.map((one) => entry(one, session, foldsReplies))), end];
}

/** @param {SessionRow} session */
const sessionCard = ({ id, title, author, chat, at }) =>
  h("a", { key: id, class: "card", href: address("session", { id }) },
    h("p", { class: "title" }, title || "No first message"),
    faint(author, chat.name, when(at)));

/** @param {BriefRow} brief */
const briefCard = ({ id, session, purpose, from, to, at }) =>
  h("a", { key: id, class: "card", href: address("brief", { session, id }) },
    h("p", { class: "title" }, purpose),
    faint(`${from} → ${to}`, when(at)));

/** @param {string} title @param {Child[]} cards */
const group = (title, cards) => cards.length > 0 && section(title, h("div", { class: "cards" }, cards));

/** @param {Params} params */
export const sessions = ({ chat, after }) => [
  heading("Sessions", chatPicker("sessions", { chat })),
  whenLoaded(read("sessions", { chat, after }), (/** @type {{ sessions: SessionRow[], next: ?string }} */ page) => [
    h("div", { class: "cards" }, page.sessions.map(sessionCard)),
    !page.sessions.length && !page.next && faint("Nobody has talked to Baton here yet."),
    page.next && h("a", { class: "more", href: address("sessions", { chat, after: page.next }) }, "Older"),
  ]),
];

/** @param {Params} params */
export const session = ({ id }) =>
  whenLoaded(read("session", { id }, slowly), (/** @type {Session} */ { row, ...links }) =>
    h("article", null,
      h("h1", null, row.title || "Session"),
      faint(row.author, h("a", { href: address("sessions", { chat: row.chat.id }) }, row.chat.name), when(row.at)),
      group("Began from", links.predecessors.map(sessionCard)),
      group("Continued in", links.successors.map(sessionCard)),
      group("Briefs", links.briefs.map(briefCard)),
      group("Tasks", links.children.map(card)),
      section("Conversation", history(row.id, false))));

/** @param {Params} params */
export const handoffs = ({ chat }) => [
  heading("Handoffs", chatPicker("handoffs", { chat })),
  whenLoaded(read("handoffs", { chat }, slowly), (/** @type {{ chat: Chat, briefs: BriefRow[] }[]} */ chains) => [
    chains.map(({ chat, briefs }) => h("div", { key: chat.id }, group(chat.name, briefs.map(briefCard)))),
    !chains.length && faint("No brief has been written. /handoff writes one."),
    !chat && faint("This covers the 20 latest chats. Choose a chat to see any other."),
  ]),
];

/** @param {Params} params */
export const brief = ({ session, id }) =>
  whenLoaded(read("brief", { session, id }, once), (/** @type {{ purpose: string, task: ?string, markdown: Markdown[] }} */ it) => {
    const href = it.task ? address("task", { id: it.task }) : address("session", { id: session });
    return h("article", null,
      h("h1", null, it.purpose),
      faint(`Brief ${id}`, h("a", { href }, "where it was written")),
      markdown(it.markdown));
  });

/** @param {Hit} hit */
const hitCard = ({ text, who, at, session, chat, link }) =>
  h("div", { class: "card" },
    h("p", { class: "words" }, text),
    faint(who, chat, at && when(at),
      session && h("a", { href: address("session", { id: session }) }, "conversation"),
      link && h("a", { href: link, ...OUTSIDE }, "message")));

/** @param {Params} params */
export function search({ query, chat = latestChats()[0]?.id, team = "true" }) {
  const params = { query, chat, team };
  const reach = [{ id: "true", name: "and its team" }, { id: "false", name: "alone" }];
  return [
    heading("Search", chatPicker("search", params, false), picker("team", "Reach", reach, "search", params)),
    query && chat
      ? whenLoaded(read("search", params, once), (/** @type {{ hits: Hit[], has_more: boolean }} */ found) => [
        h("article", { class: "hits" }, found.hits.map(hitCard)),
        !found.hits.length && faint("Nothing matches here. Try other words, or another chat."),
        found.has_more && faint("More matched. Add words to narrow it."),
      ])
      : faint(query ? "There is no chat to search yet." : "Write a few words in the box above."),
  ];
}
