// What each tab lists, and what each row opens.

import { ask, make, when } from "./parts.js";

/**
 * @typedef {{ id: string, number: string, place: string, goal: string, route: string, requester: string,
 *   state: string, finished: boolean, spent: string, activity: string }} Child
 * @typedef {{ session: string, id: string, title: string, at: number, current: boolean }} Session
 * @typedef {{ place: string, sessions: Session[], children: Child[] }} Place
 * @typedef {{ id: string, session: string, purpose: string, from: string, to: string, at: number }} Link
 * @typedef {{ day: number, route: string, steps: number, tokens: number, cost: string }} Cost
 * @typedef {{ place: string, why: string, text: string, at: number }} DeadLetter
 *
 * @typedef {{ title: string, facts: string[], text: string, steerable?: { place: string, id: string } }} Detail
 * @typedef {{ key: string, live: boolean, load: () => Promise<Detail> }} Subject
 * @typedef {(subject: Subject, ...content: (Node | string)[]) => HTMLElement} Row Makes a row that opens a subject.
 * @typedef {{ name: string, source: string, every: number, empty: string,
 *   show: (items: any[], row: Row) => HTMLElement[] }} Tab It is read again `every` so many seconds.
 */

/** @type {Tab[]} */
export const TABS = [
  { name: "Agents", source: "places", every: 2, empty: "No children yet. /delegate starts one.", show: agents },
  { name: "Sessions", source: "places", every: 2, empty: "No sessions yet.", show: sessions },
  { name: "Handoffs", source: "handoffs", every: 20, empty: "No handoffs yet.", show: handoffs },
  { name: "Cost", source: "cost", every: 20, empty: "Nothing has been spent lately.", show: cost },
  { name: "Dead letters", source: "dead-letters", every: 2, empty: "No dead letters.", show: deadLetters },
];

/** @type {(title: string, ...content: Node[]) => HTMLElement} */
const card = (title, ...content) => make("section", "card", make("h2", "", title), ...content);

/** @type {(main: string, ...facts: string[]) => HTMLElement} */
const twoLines = (main, ...facts) =>
  make("span", "lines", make("span", "", main), make("span", "faint", facts.filter(Boolean).join(" · ")));

/** @param {Place[]} places @param {Row} row */
function agents(places, row) {
  /** @param {Child} child */
  const branch = (child) => {
    const state = make("span", "badge", child.state);
    state.dataset.state = child.state;
    const words = twoLines(child.goal, child.route, child.spent, child.finished ? "" : child.activity);
    const line = row(childSubject(child), make("b", "number", child.number), words, state);
    line.style.setProperty("--depth", String(child.number.split(".").length - 1));
    return line;
  };
  return places.filter(({ children }) => children.length).map((one) => card(one.place, ...one.children.map(branch)));
}

/** @param {Child} child @returns {Subject} */
function childSubject({ place, id }) {
  const load = async () => {
    /** @type {{ child: Child, log: string }} */
    const { child, log } = await ask("GET", "child", { place, id });
    const facts = [child.state, child.route, child.spent, `for ${child.requester}`, id];
    const steerable = child.finished ? undefined : { place, id };
    return { title: `${child.number} · ${child.goal}`, facts, text: log, steerable };
  };
  return { key: id, live: true, load };
}

/** @param {Place[]} places @param {Row} row */
function sessions(places, row) {
  /** @param {Session} one */
  const line = ({ session, id, title, at, current }) => {
    const load = async () => {
      /** @type {{ profile: string, model: string, spent: string, log: string }} */
      const { profile, model, spent, log } = await ask("GET", "session", { session });
      return { title: title || id, facts: [`profile ${profile}`, model, spent], text: log };
    };
    const badge = make("span", "badge", current ? "current" : "earlier");
    return row({ key: id, live: true, load }, twoLines(title || "Untitled", id, when(at)), badge);
  };
  return places.filter((one) => one.sessions.length).map((one) => card(one.place, ...one.sessions.map(line)));
}

/** @param {{ place: string, links: Link[] }[]} chains @param {Row} row */
function handoffs(chains, row) {
  /** @param {Link} one @param {number} position */
  const link = ({ id, session, purpose, from, to, at }, position) => {
    const load = async () => {
      /** @type {{ lineage: string[], text: string }} */
      const { lineage, text } = await ask("GET", "brief", { session, id });
      return { title: `${from} → ${to}`, facts: [when(at), `through sessions ${lineage.join(" → ")}`], text };
    };
    const number = make("b", "number", String(position + 1));
    return row({ key: id, live: false, load }, number, twoLines(`${from} → ${to}`, when(at), purpose));
  };
  return chains.map((chain) => card(chain.place, ...chain.links.map(link)));
}

/** @param {Cost[]} rows */
function cost(rows) {
  if (!rows.length) return [];
  const most = Math.max(1, ...rows.map((row) => row.tokens));
  /** @type {(tag: "th" | "td", ...cells: (Node | string)[]) => HTMLElement} */
  const line = (tag, ...cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const lines = rows.map((row) => {
    const bar = make("div", "bar");
    bar.style.width = `${(100 * row.tokens) / most}%`;
    const day = new Date(row.day * 86_400_000).toISOString().slice(0, 10);
    return line("td", day, row.route, bar, row.tokens.toLocaleString(), row.steps.toLocaleString(), row.cost);
  });
  const head = line("th", "Day (UTC)", "Route", "", "Tokens", "Steps", "Cost");
  return [card("What children have spent", make("table", "", head, ...lines))];
}

/** @param {DeadLetter[]} letters @param {Row} row */
function deadLetters(letters, row) {
  /** @param {DeadLetter} letter */
  const line = ({ place, why, text, at }) => {
    const load = async () => ({ title: why, facts: [place, when(at)], text });
    return row({ key: `${place} ${at}`, live: false, load }, twoLines(why, place, when(at)));
  };
  return letters.length ? [card("Messages that could not be delivered", ...letters.map(line))] : [];
}
