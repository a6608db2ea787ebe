// Requests to the server.

// A 4xx response: the request had no effect. After any other error, it may have had one.
export class RequestRejectedError extends Error {}

let isServerDown = false;

// Calls `retry` once, at the first response after a network error.
export function onReconnect(retry, signal) {
  if (isServerDown) addEventListener("reconnect", () => retry(), { signal, once: true });
}

async function sendRequest(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    isServerDown = true;
    throw new Error("The server does not answer. Is `factmill review` still running?");
  });
  if (isServerDown) {
    isServerDown = false;
    dispatchEvent(new Event("reconnect"));
  }
  if (response.ok) return response;
  throw new (response.status < 500 ? RequestRejectedError : Error)(await response.text());
}

export const sendPost = (name, body) =>
  sendRequest(name, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
export const getJson = async (name, query = {}) => (await sendRequest(`${name}?${new URLSearchParams(query)}`)).json();
export const postJson = async (name, body) => (await sendPost(name, body)).json();

// Wraps `asyncFunction` so that only its latest call settles. A superseded call stays pending.
export function discardStaleResults(asyncFunction) {
  let latestCallId = 0;
  return (...args) => {
    const callId = ++latestCallId;
    return new Promise((resolve, reject) => {
      const ifLatest = (settle) => (result) => callId === latestCallId && settle(result);
      Promise.resolve(asyncFunction(...args)).then(ifLatest(resolve), ifLatest(reject));
    });
  };
}
