// The bill.

import { address, chatPicker, faint, heading, picker, section, whenLoaded } from "./parts.js";
import { read, slowly } from "./server.js";
import { h } from "./vendor/preact.js";

/** @typedef {{ microdollars: number, tokens: number, cost: string, summary: string }} Amount */
/** @typedef {{ id: string, name: string, amount: Amount }} Line */
/** @typedef {{ at: number, amount: Amount }} Day */
/** @typedef {{ total: Amount, is_partial: boolean, days: Day[], chats: Line[], people: Line[], models: Line[] }} Bill */

const PERIODS = [["1", "Today"], ["7", "7 days"], ["31", "31 days"], ["92", "92 days"]].map(([id, name]) => ({ id, name }));
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {Day} day */
const date = ({ at }) => new Date(at).toLocaleDateString([], { month: "short", day: "numeric", timeZone: "UTC" });

/** Where no price is known, the bars show tokens. @param {Bill} bill */
function chart({ days, total }) {
  const measure = total.microdollars > 0 ? "microdollars" : "tokens";
  const peak = days.reduce((most, day) => (day.amount[measure] > most.amount[measure] ? day : most));
  /** @param {Day} day */
  const bar = (day) => {
    const height = `${(100 * day.amount[measure]) / (peak.amount[measure] || 1)}%`;
    return h("div", { key: day.at, title: `${date(day)}: ${day.amount.summary}` }, h("div", { style: { height } }));
  };
  const highest = `Highest: ${date(peak)}, ${peak.amount.summary}`;
  return h("figure", null,
    h("figcaption", { class: "faint" }, highest),
    h("div", { class: "chart", role: "img", "aria-label": "Spending by day. The table By day has the figures." }, days.map(bar)),
    h("div", { class: "axis faint" }, h("span", null, date(days[0])), h("span", null, date(days[days.length - 1]))));
}

/** @param {string} what @param {Line[]} lines @param {(id: string) => string} [link] */
function table(what, lines, link) {
  /** @param {Line} line */
  const row = ({ id, name, amount }) =>
    h("tr", { key: id },
      h("td", null, link && id ? h("a", { href: link(id) }, name) : name),
      h("td", null, compact.format(amount.tokens)),
      h("td", null, amount.cost));
  const head = h("tr", null, [what, "tokens", "cost"].map((name) => h("th", { scope: "col" }, name)));
  return section(`By ${what}`, h("table", { class: "bill", id: `by-${what}` }, head, lines.map(row)));
}

/** @param {import("./parts.js").Params} params */
export function cost({ chat, days = "31" }) {
  /** @param {Bill} bill */
  const draw = (bill) => {
    const spentOn = bill.days.filter(({ amount }) => amount.tokens + amount.microdollars > 0).reverse();
    if (!spentOn.length) return faint("Nothing was spent in this time.");
    return [
      h("p", { id: "total" }, bill.is_partial && "At least ", bill.total.summary),
      faint("Tasks and chats' own turns. Days are in UTC."),
      bill.days.length > 1 && chart(bill),
      h("div", { class: "tables" },
        table("chat", bill.chats, (id) => address("cost", { chat: id, days })),
        table("person", bill.people),
        table("model", bill.models),
        table("day", spentOn.map((day) => ({ id: String(day.at), name: date(day), amount: day.amount })))),
    ];
  };
  return [
    heading("Cost", chatPicker("cost", { chat, days }), picker("days", "Period", PERIODS, "cost", { chat, days })),
    whenLoaded(read("cost", { chat, days }, slowly), draw),
  ];
}
