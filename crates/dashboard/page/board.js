// The board, and a task's card wherever it is listed.

import { address, chatPicker, faint, heading, when, whenLoaded } from "./parts.js";
import { read } from "./server.js";
import { h } from "./vendor/preact.js";

/**
 * @typedef {{
 *   id: string, number: string, state: string, standing: string, goal: string, chat: import("./parts.js").Chat,
 *   owner: string, asks: string, activity: string, elapsed: string, ended: ?number, cost: string, check: ?string,
 *   stat: ?string
 * }} TaskRow
 */
/** @typedef {{ name: keyof typeof COLUMNS, tasks: TaskRow[], next: ?string }} Column */

const COLUMNS = {
  waiting: ["Waiting for a person", "Nothing waits for anyone."],
  running: ["Running", "Nothing is running. Send /delegate and a goal in a chat."],
  review: ["To review", "No change waits for a review."],
  ended: ["Ended", "Nothing has ended yet."],
};

/** @param {TaskRow} task */
export const badges = ({ state, standing, check }) =>
  h("p", { class: "badges" },
    h("span", { class: `badge ${state}` }, standing),
    check && h("span", { class: `badge ${check}` }, `check ${check}`));

/** @param {TaskRow} task */
export function card(task) {
  const news = task.asks || task.stat || task.activity;
  return h("a", { key: task.id, class: "card", href: address("task", { id: task.id }) },
    h("p", { class: "title" }, h("span", { class: "number" }, task.number), " ", task.goal),
    badges(task),
    news && h("p", { class: "news" }, news),
    faint(task.owner, task.chat.name, task.ended ? when(task.ended) : task.elapsed, task.cost));
}

/** @param {import("./parts.js").Params} params */
export function board({ chat, column: only, after }) {
  /** @param {Column} column */
  const draw = ({ name, tasks, next }) =>
    h("section", { key: name, id: name },
      h("h2", null, COLUMNS[name][0], " ", h("span", { class: "count" }, tasks.length, next && "+")),
      h("div", { class: "cards" }, tasks.map(card)),
      !tasks.length && !next && faint(COLUMNS[name][1]),
      next && h("a", { class: "more", href: address("board", { chat, column: name, after: next }) }, "Older"));
  return [
    heading("Board", chatPicker("board", { chat, column: only })),
    whenLoaded(read("board", { chat, column: only, after }), (/** @type {Column[]} */ columns) =>
      h("div", { class: only ? "" : "board" }, columns.map(draw))),
  ];
}
