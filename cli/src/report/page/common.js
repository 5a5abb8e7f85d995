"use strict";

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** A new element. Strings among its children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat());
  return made;
}

const button = (label, onclick) => element("button", { onclick }, label);
const quiet = (text) => element("span", { className: "quiet" }, text);

/** A verdict as the help shows it, with its meaning for a tooltip. */
const badge = (verdict) => byId("help").querySelector(`.${verdict}`).cloneNode(true);

/** The value and the blob in a script element: base64 of gzip of a line of JSON, and then bytes. */
async function unpack(id) {
  // An element is whole once the parser has gone past it.
  while (document.readyState === "loading" && !byId(id)?.nextSibling) {
    await new Promise((resume) => setTimeout(resume, 10));
  }
  const letters = atob(byId(id).textContent);
  const packed = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = bytes.indexOf("\n".charCodeAt(0));
  return { ...JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))), blob: bytes.buffer.slice(end + 1) };
}
