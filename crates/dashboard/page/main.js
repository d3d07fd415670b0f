// The frame around the views. What is shown follows from the address alone, so a reload keeps it.

import { board } from "./board.js";
import { cost } from "./cost.js";
import { address, when } from "./parts.js";
import { connection, keepDrawn, read, redraw, signIn, signOut, trouble } from "./server.js";
import { brief, handoffs, search, session, sessions } from "./sessions.js";
import { task } from "./task.js";
import { troubles } from "./troubles.js";
import { h, render } from "./vendor/preact.js";

/** @typedef {import("./parts.js").Params} Params */
/** @typedef {{ name: string, is_operator: boolean, troubles: string[] }} Me */

/** @type {Map<string, (params: Params) => import("./parts.js").Child>} */
const VIEWS = new Map(Object.entries({ board, task, sessions, session, handoffs, brief, search, cost, troubles }));
const TABS = { board: "Board", sessions: "Sessions", handoffs: "Handoffs", cost: "Cost", troubles: "Troubles" };

let isSigningIn = false;

function route() {
  const [name, search] = location.hash.slice("#/".length).split("?");
  return { name: VIEWS.has(name) ? name : "board", params: Object.fromEntries(new URLSearchParams(search)) };
}

/** @param {Me | undefined} me @param {string} view @param {Params} params */
function header(me, view, { chat, query, team }) {
  const tabs = Object.entries(TABS).filter(([name]) => name !== "troubles" || me?.is_operator);
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onSubmit = (event) => {
    event.preventDefault();
    location.hash = address("search", { query: String(new FormData(event.target).get("query")), chat, team });
  };
  return h("header", null,
    h("b", { class: "brand" }, "Baton"),
    h("nav", null, tabs.map(([name, label]) =>
      h("a", { key: name, href: address(name, { chat }), "aria-current": name === view ? "page" : undefined }, label))),
    h("form", { role: "search", onSubmit },
      h("input", { name: "query", type: "search", placeholder: "Search", "aria-label": "Search", defaultValue: query })),
    h("button", { class: "plain", title: me && `Signed in as ${me.name}`, onClick: signOut }, "Sign out"));
}

const signedOut = () =>
  h("main", { id: "signed-out" },
    h("article", null,
      h("h1", null, "Sign in to Baton"),
      connection.signInError && h("p", { class: "failure", role: "alert" }, connection.signInError),
      h("p", null, "Send ", h("code", null, "/dashboard"), " to the bot in a direct chat, or open the link that ",
        h("code", null, "baton run --dashboard"), " prints when it starts. Each link works once.")));

function page() {
  if (isSigningIn) return h("main", null, "Signing in…");
  /** @type {Me | undefined} */
  const me = read("me", {}).value;
  if (connection.isSignedOut) return signedOut();
  const { name, params } = route();
  const view = VIEWS.get(name)?.(params);
  const lost = trouble();
  const problem = lost
    ? `${lost} Reconnecting. What you see is from ${when(connection.lastAnswer)}.`
    : me?.troubles.join(", and ");
  return [
    header(me, name, params),
    problem && h("p", { id: "problem", role: "alert" }, problem),
    h("main", { key: `${name} ${params.id}`, tabindex: -1, class: lost ? "stale" : "" }, view),
  ];
}

async function arrive() {
  const link = new URLSearchParams(location.hash.slice(1)).get("link");
  if (link) {
    history.replaceState(null, "", address("board"));
    isSigningIn = true;
    redraw();
    await signIn(link);
    isSigningIn = false;
  }
  redraw();
  // Back and reload find this mark, and keep their place on the page.
  if (history.state === null) {
    history.replaceState("seen", "");
    scrollTo(0, 0);
    if (!document.activeElement?.matches("input, select")) document.querySelector("main")?.focus({ preventScroll: true });
  }
}

keepDrawn(() => render(page(), document.body));
addEventListener("hashchange", arrive);
arrive();
