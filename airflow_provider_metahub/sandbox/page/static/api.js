// Requests to the sandbox, with the token that the reader gave.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A browser refuses to send other characters in a header, and says so as if the network had failed. */
const isSendable = (token) => /^[\x20-\xff]*$/.test(token);

export async function get(name, query = {}, signal) {
  const token = sessionStorage.getItem("token") ?? "";
  const headers = token && isSendable(token) ? { Authorization: `Bearer ${token}` } : {};
  const url = new URL(`../api/page/${name}?${new URLSearchParams(query)}`, import.meta.url);
  const reply = await fetch(url, { signal, headers }).catch((error) => {
    throw signal?.aborted ? error : new Error("The sandbox does not answer.");
  });
  if (reply.ok) return reply.json();
  if (reply.status === 401) throw new Refusal(401, tokenTrouble(token));
  const body = await reply.json().catch(() => ({}));
  throw new Refusal(reply.status, body.error ?? `The sandbox answered with status ${reply.status}.`);
}

function tokenTrouble(token) {
  if (!isSendable(token)) return "The token has a character that no token has, such as a curly quote. Enter it again.";
  return token && "That is not the sandbox's token.";
}

export const setToken = (token) => sessionStorage.setItem("token", token.trim());

/** A new call cancels the one before it, so that a slow answer never replaces a newer one. Both end with the new one. */
export function latest(work, onError) {
  let controller, newest;
  return () => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    newest = work(signal).catch((error) => (signal.aborted ? newest : onError(error)));
    return newest;
  };
}
