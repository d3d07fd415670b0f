// What several views are made of. Text reaches the page only as text nodes.

import { query, read, redraw, send, slowly } from "./server.js";
import { h } from "./vendor/preact.js";

/** @typedef {import("./vendor/preact.js").Child} Child */
/** @typedef {Record<string, string | undefined>} Params */
/** @typedef {{ id: string, name: string }} Chat */
/** @typedef {string | { tag: string, href?: string, start?: number, children: Markdown[] }} Markdown */
/** @typedef {{ text: string, isBusy: boolean, confirming?: string, receipt?: string, failure?: string }} Form */

export const OUTSIDE = { target: "_blank", rel: "noopener noreferrer" };

/** @param {string} view @param {import("./server.js").Params} [params] */
export const address = (view, params = {}) => `#/${view}${query(params)}`;

/** @param {Child[]} parts */
export const faint = (...parts) =>
  h("p", { class: "faint" }, parts.filter(Boolean).map((part, nth) => [nth > 0 && " · ", part]));

/** @param {string} title @param {Child[]} content */
export const section = (title, ...content) => h("section", { key: title }, h("h2", null, title), content);

/** @param {number} at */
export function when(at) {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  return new Date(at).toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}

/**
 * @template T
 * @param {import("./server.js").Loaded<T>} loaded
 * @param {(value: T) => Child} show
 * @returns {Child}
 */
export function whenLoaded({ value, error }, show) {
  if (error) return h("p", { class: "failure", role: "alert" }, error);
  return value === undefined ? faint("Loading…") : show(value);
}

/** @param {Markdown[]} nodes */
export function markdown(nodes) {
  /** @type {(node: Markdown) => Child} */
  const draw = (node) => {
    if (typeof node === "string") return node;
    const { tag, href, start, children } = node;
    const element = h(tag, href ? { href, title: href, ...OUTSIDE } : { start }, children.map(draw));
    return tag === "table" ? h("div", { class: "wide", tabindex: 0 }, element) : element;
  };
  return h("div", { class: "markdown" }, nodes.map(draw));
}

/** @returns {Chat[]} */
export const latestChats = () => read("chats", {}, slowly).value ?? [];

/**
 * @param {string} name
 * @param {string} label
 * @param {Chat[]} options
 * @param {string} view
 * @param {Params} params
 */
export function picker(name, label, options, view, params) {
  /** @param {{ target: HTMLSelectElement }} event */
  const onChange = ({ target }) => (location.hash = address(view, { ...params, after: "", [name]: target.value }));
  const items = options.map(({ id, name }) => h("option", { key: id, value: id }, name));
  return h("select", { name, "aria-label": label, value: params[name] ?? "", onChange }, items);
}

/** @param {string} view @param {Params} params @param {boolean} [offersAll] */
export function chatPicker(view, params, offersAll = true) {
  const chats = [...latestChats()];
  if (params.chat && !chats.some(({ id }) => id === params.chat)) {
    chats.push(read("chats", { chat: params.chat }, slowly).value?.[0] ?? { id: params.chat, name: params.chat });
  }
  chats.sort((a, b) => a.name.localeCompare(b.name));
  return picker("chat", "Chat", offersAll ? [{ id: "", name: "All chats" }, ...chats] : chats, view, params);
}

/** @param {string} title @param {Child[]} controls */
export const heading = (title, ...controls) => h("div", { class: "heading" }, h("h1", null, title), controls);

/** @type {Map<string, Form>} */
const forms = new Map();

/**
 * Each thing that can be acted on has its own, so a late answer never lands on another.
 * @param {string} id
 */
export function formOf(id) {
  const form = forms.get(id) ?? { text: "", isBusy: false };
  forms.set(id, form);
  return form;
}

/**
 * Says whether Baton took it.
 * @param {Form} form @param {string} path @param {object} body @param {string} receipt
 */
export async function submit(form, path, body, receipt) {
  Object.assign(form, { isBusy: true, confirming: undefined, receipt: "Sending…", failure: undefined });
  redraw();
  const failure = await send(path, body);
  Object.assign(form, { isBusy: false, receipt: failure ? undefined : receipt, failure });
  redraw();
  return !failure;
}

/**
 * It ignores the second half of a double click.
 * @param {Form} form @param {string} label @param {() => unknown} act @param {string} [look]
 */
export function button(form, label, act, look) {
  /** @param {MouseEvent} event */
  const onClick = (event) => event.detail < 2 && !form.isBusy && act();
  return h("button", { key: label, type: "button", class: look, "aria-disabled": form.isBusy, onClick }, label);
}

/**
 * A button for what cannot be undone.
 * @param {Form} form @param {string} label @param {string} question @param {() => unknown} act
 */
export function askingButton(form, label, question, act) {
  /** @param {string} [confirming] */
  const ask = (confirming) => {
    form.confirming = confirming;
    redraw();
  };
  const answers = [button(form, `Yes, ${label.toLowerCase()}`, act, "danger"), button(form, "Cancel", () => ask())];
  return [
    button(form, label, () => ask(label)),
    form.confirming === label && h("div", { class: "confirm", role: "alert" }, h("span", null, question), answers),
  ];
}

/** @param {Form} form */
export const outcome = ({ receipt, failure }) =>
  h("p", { class: failure ? "receipt failure" : "receipt faint", role: "status" }, failure ?? receipt);
