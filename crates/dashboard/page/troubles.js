// Dead letters and quarantine.

import {
  askingButton, button, faint, formOf, heading, latestChats, outcome, section, submit, when, whenLoaded,
} from "./parts.js";
import { read } from "./server.js";
import { h } from "./vendor/preact.js";

/** @typedef {{ id: string, chat: string, why: string, text: string, at: number, can_resend: boolean }} Letter */
/** @typedef {{ id: string, cause: ?string }} Quarantined */

/** @param {Letter} letter */
function letter({ id, chat, why, text, at, can_resend }) {
  const form = formOf(id);
  return h("div", { key: id, class: "card" },
    h("p", { class: "title" }, why),
    faint(latestChats().find((known) => known.id === chat)?.name ?? chat, when(at)),
    h("pre", { class: "letter", tabindex: 0 }, text),
    h("div", { class: "buttons" },
      can_resend && button(form, "Send again", () => submit(form, "send-again", { id }, "Sent again."), "primary"),
      askingButton(form, "Drop", "Drop it for good?", () => submit(form, "drop", { id }, "Dropped."))),
    outcome(form));
}

/** @param {Quarantined} actor */
function quarantined({ id, cause }) {
  const form = formOf(id);
  return h("div", { key: id, class: "card" },
    h("p", { class: "title" }, id),
    faint(cause ?? "The next start tries it, and says why."),
    h("div", { class: "buttons" }, button(form, "Release", () => submit(form, "release", { id }, "Released."), "primary")),
    outcome(form));
}

export const troubles = () =>
  whenLoaded(read("troubles", {}), (/** @type {{ letters: Letter[], quarantined: Quarantined[], unlisted: number }} */ all) =>
    h("article", null,
      heading("Troubles"),
      section("Dead letters",
        faint(all.letters.length ? "Messages that could not be delivered or read." : "Every message was delivered."),
        all.letters.map(letter)),
      section("Quarantine",
        faint(all.quarantined.length ? "Chats and tasks that are set aside, since Baton failed on them." : "Nothing is set aside."),
        all.quarantined.map(quarantined),
        all.unlisted > 0 && faint(`baton quarantine lists ${all.unlisted} more.`))));
