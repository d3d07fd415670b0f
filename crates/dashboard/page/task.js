// One task: what it asks, what can be done, its result, its change and its timeline.

import { badges, card } from "./board.js";
import {
  OUTSIDE, address, askingButton, button, faint, formOf, markdown, outcome, section, submit, whenLoaded,
} from "./parts.js";
import { once, read, redraw } from "./server.js";
import { history } from "./sessions.js";
import { h } from "./vendor/preact.js";

/** @typedef {{ branch: string, commit: string, review: ?string, pull_request: ?string }} Change */
/**
 * @typedef {{
 *   row: import("./board.js").TaskRow, session: string, parent_task: ?string, parent_session: ?string, goal: string,
 *   requester: string, agent: string, spent: string, call: ?number, request: ?string, notes: string[],
 *   checks: string[], change: ?Change, children: import("./board.js").TaskRow[], actions: string[]
 * }} Task
 */

/** @type {Record<string, { label: string, receipt: string, look?: string, takesText?: true, question?: string }>} */
const ACTIONS = {
  approve: { label: "Approve", receipt: "Approval sent.", look: "primary" },
  approve_task: { label: "Allow for this task", receipt: "Approval sent, for the rest of this task." },
  deny: { label: "Deny", receipt: "Denial sent." },
  take: { label: "Take", receipt: "Asked to take it.", look: "primary" },
  decline: { label: "Decline", receipt: "Declined." },
  accept: { label: "Accept", receipt: "Told to accept. The chat hears of any obstacle.", look: "primary" },
  steer: { label: "Steer", receipt: "Sent. It reads that at its next step.", takesText: true },
  reopen: { label: "Send back", receipt: "Told to go on. The chat hears of any obstacle.", takesText: true },
  retry: { label: "Retry", receipt: "Told to start again, as a new task. The chat hears of any obstacle." },
  give: { label: "Give", receipt: "Told to offer it. The chat hears of any obstacle.", takesText: true },
  discard: { label: "Discard", receipt: "Told to discard.", question: "Discard this change and its branch?" },
  stop: { label: "Stop", receipt: "Told to stop.", question: "Stop this task?" },
};

/**
 * Each row keeps to its own place, so that Approve or Accept never appears under a finger that was going for Steer.
 * @param {Task} task
 * @param {string[]} wanted
 * @param {import("./parts.js").Form} form
 */
function buttons({ row, actions, call, change, request }, wanted, form) {
  /** @param {string} action */
  const act = async (action) => {
    const { receipt, takesText } = ACTIONS[action];
    const text = takesText ? form.text : "";
    const wasTaken = await submit(form, "act", { id: row.id, action, text, call, commit: change?.commit }, receipt);
    if (wasTaken && takesText && form.text === text) form.text = "";
    redraw();
  };
  /** @param {string} action */
  const draw = (action) => {
    const { label, look, question } = ACTIONS[action];
    const isAnswer = action === "steer" && request && call === null;
    return question
      ? askingButton(form, label, question, () => act(action))
      : button(form, isAnswer ? "Answer" : label, () => act(action), isAnswer ? "primary" : look);
  };
  return [h("div", { class: "buttons" }, wanted.filter((action) => actions.includes(action)).map(draw)), outcome(form)];
}

/** @param {Task} task */
function controls(task) {
  const { row, actions, call, request } = task;
  const form = formOf(row.id);
  const hint = `What should it do?${actions.includes("give") ? " To give it away, write a name, then any note." : ""}`;
  /** @param {{ target: HTMLTextAreaElement }} event */
  const onInput = ({ target }) => (form.text = target.value);
  return h("div", { class: "controls" },
    request && call === null && h("p", { class: "note" }, request),
    actions.some((action) => ACTIONS[action].takesText) &&
      h("textarea", { rows: 2, maxlength: 10_000, placeholder: hint, "aria-label": hint, value: form.text, onInput }),
    buttons(task, ["steer", "reopen", "retry", "give", "stop"], form),
    call !== null && h("pre", { class: "request" }, request),
    actions.includes("take") && row.asks && h("p", { class: "note" }, row.asks),
    buttons(task, ["approve", "approve_task", "deny", "take", "decline"], formOf(`${row.id} request`)));
}

/** @param {string} patch */
function diff(patch) {
  /** @param {string} line */
  const look = (line) =>
    /^(diff |index |\+\+\+ |--- |@@)/.test(line) ? "faint" : line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "";
  const lines = patch.trimEnd().split("\n").map((line) => h("span", { class: look(line) }, `${line}\n`));
  return h("pre", { class: "diff", tabindex: 0 }, lines);
}

/** @param {Task} task */
function work(task) {
  const { row, change, checks } = task;
  if (!change) return checks.length > 0 && section("Check", checks.map((check) => h("p", null, check)));
  const pullRequest = change.pull_request && h("a", { href: change.pull_request, ...OUTSIDE }, "pull request");
  return section("Change",
    faint(change.branch, change.commit.slice(0, 8), row.stat, change.review, pullRequest),
    checks.map((check) => h("p", null, check)),
    buttons(task, ["accept", "discard"], formOf(`${row.id} review`)),
    whenLoaded(read("diff", { id: row.id, commit: change.commit }, once), diff));
}

/** @param {import("./parts.js").Params} params */
export const task = ({ id }) =>
  whenLoaded(read("task", { id }), (/** @type {Task} */ task) => {
    const { row, parent_task, parent_session } = task;
    const parent = parent_task
      ? address("task", { id: parent_task })
      : parent_session && address("session", { id: parent_session });
    return h("article", null,
      h("h1", null, h("span", { class: "number" }, row.number), " ", row.goal),
      badges(row),
      faint(
        row.owner,
        task.requester !== row.owner && `asked by ${task.requester}`,
        h("a", { href: address("board", { chat: row.chat.id }) }, row.chat.name),
        parent && h("a", { href: parent }, parent_task ? "parent task" : "conversation")),
      faint(task.agent, row.elapsed, task.spent, row.id),
      controls(task),
      task.goal !== row.goal && section("Goal", h("p", { class: "words" }, task.goal)),
      row.ended && section("Result",
        task.notes.filter((note) => !task.checks.includes(note)).map((note) => h("p", { class: "note" }, note)),
        h("div", { id: "result" }, whenLoaded(read("result", { id, ended: row.ended }, once), markdown))),
      work(task),
      task.children.length > 0 && section("Tasks that it started", h("div", { class: "cards" }, task.children.map(card))),
      section("Timeline", history(task.session, true)));
  });
