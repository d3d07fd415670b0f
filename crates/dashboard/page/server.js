// Talks to Baton. A view reads what it needs while it is drawn, and that is then kept fresh for as long as it is shown.

const KEY = "baton-key";
const LIVE_MS = 1_500;
const PATIENCE_MS = 25_000;
/** What is no longer shown stays this long, so that Back finds its page as it was. */
const KEEP_MS = 60_000;

/**
 * @template T
 * @typedef {{ value?: T, error?: string }} Loaded
 */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Params */
/**
 * @typedef {Loaded<any> & {
 *   text?: string, trouble?: string, isLoading: boolean, due: number, frame: number, shown: number,
 *   every: (value: any) => number
 * }} Resource
 */

/** @type {Map<string, Resource>} */
const resources = new Map();
let frame = 0;
let draw = () => {};

export const connection = { isSignedOut: false, signInError: "", lastAnswer: Date.now() };

class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {Params} params */
export function query(params) {
  const given = Object.entries(params).filter(([, value]) => value !== "" && value != null);
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @param {string} address @param {object} [body] */
async function request(address, body) {
  const response = await fetch(`api/${address}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${localStorage.getItem(KEY)}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const text = await response.text();
  if (!response.ok) throw new Refusal(response.status, text);
  return text;
}

/** @param {unknown} error */
const explain = (error) => (error instanceof Refusal ? error.message : "Baton does not answer.");

/** @param {string} address @param {Resource} resource */
async function load(address, resource) {
  const before = [resource.text, resource.error, resource.trouble, connection.isSignedOut];
  resource.isLoading = true;
  let pause = LIVE_MS;
  try {
    const text = await request(address);
    if (text !== resource.text) resource.value = JSON.parse(text);
    Object.assign(resource, { text, error: undefined, trouble: undefined });
    Object.assign(connection, { isSignedOut: false, lastAnswer: Date.now() });
    pause = resource.every(resource.value);
  } catch (error) {
    if (error instanceof Refusal && error.status < 500) {
      connection.isSignedOut = error.status === 401;
      Object.assign(resource, { value: undefined, text: undefined, error: error.message, trouble: undefined });
    } else {
      resource.trouble = explain(error);
    }
  }
  Object.assign(resource, { isLoading: false, due: Date.now() + pause });
  const after = [resource.text, resource.error, resource.trouble, connection.isSignedOut];
  if (after.some((part, nth) => part !== before[nth])) redraw();
}

function loadWhatIsDue() {
  const now = Date.now();
  for (const [address, resource] of resources) {
    if (resource.frame === frame) resource.shown = now;
    if (now - resource.shown > KEEP_MS) resources.delete(address);
    const isWanted = resource.frame === frame && (!document.hidden || resource.due === 0);
    if (isWanted && !resource.isLoading && resource.due <= now) load(address, resource);
  }
}

/**
 * @param {string} path
 * @param {Params} params
 * @param {(value: any) => number} [every] how many milliseconds an answer stays fresh
 * @returns {Loaded<any>}
 */
export function read(path, params, every = () => LIVE_MS) {
  const address = path + query(params);
  const resource = resources.get(address) ?? { isLoading: false, due: 0, frame, shown: Date.now(), every };
  resources.set(address, resource);
  resource.frame = frame;
  return resource;
}

export const once = () => Infinity;
export const slowly = () => 15_000;

/** Why what is shown may be out of date. */
export function trouble() {
  return [...resources.values()].find((resource) => resource.frame === frame && resource.trouble)?.trouble;
}

/**
 * Gives the reason if it fails.
 * @param {string} path
 * @param {object} body
 */
export async function send(path, body) {
  try {
    await request(path, body);
    return undefined;
  } catch (error) {
    return error instanceof Refusal ? error.message : "Baton did not answer. Look whether it was done before you try again.";
  }
}

/** @param {string} link */
export async function signIn(link) {
  try {
    localStorage.setItem(KEY, JSON.parse(await request("sign-in", { link })).key);
    Object.assign(connection, { isSignedOut: false, signInError: "" });
    resources.clear();
  } catch (error) {
    connection.signInError = explain(error);
  }
}

export async function signOut() {
  await send("sign-out", {});
  localStorage.removeItem(KEY);
  location.reload();
}

export function redraw() {
  frame += 1;
  draw();
  loadWhatIsDue();
}

/** @param {() => void} drawPage */
export function keepDrawn(drawPage) {
  draw = drawPage;
  setInterval(loadWhatIsDue, 250);
}
