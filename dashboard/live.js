// Fetches the page again and changes only what differs, so scroll, focus and selection stay put.

const PAUSE_MS = 1000;
/** A page that is slow to make is asked for less often. */
const REST_FACTOR = 20;

const offline = document.getElementById("offline");
let shown = "";

async function refresh() {
  const began = performance.now();
  let trouble = "";
  try {
    const text = document.hidden ? shown : await (await fetch(location.href)).text();
    if (text !== shown) {
      const next = new DOMParser().parseFromString(text, "text/html");
      document.title = next.title;
      patch(document.getElementById("page"), next.getElementById("page"));
      shown = text;
    }
  } catch {
    trouble = "The dashboard is not answering, so this page may be out of date.";
  }
  if (offline.textContent !== trouble) offline.textContent = trouble;
  setTimeout(
    refresh,
    Math.min(10 * PAUSE_MS, Math.max(PAUSE_MS, REST_FACTOR * (performance.now() - began))),
  );
}

function patch(node, next) {
  if (node.isEqualNode(next)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = next.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    // Whether a fold is open is the reader's choice.
    if (name !== "open" && !next.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }

  // A node that is moved loses its focus, so those that stay are left where they are.
  const old = [...node.childNodes];
  for (const child of [...next.childNodes]) {
    const index = findMatch(old, child);
    if (index < 0) {
      node.insertBefore(child, old[0] ?? null);
      continue;
    }
    for (const passed of old.splice(0, index)) passed.remove();
    patch(old.shift(), child);
  }
  for (const rest of old) rest.remove();
}

/** An element with an id is sought among all that remain. Any other node must be next in line. */
function findMatch(nodes, child) {
  const isSame = (node) => node.nodeName === child.nodeName && node.id === child.id;
  return (child.id ? nodes : nodes.slice(0, 1)).findIndex(isSame);
}

setTimeout(refresh, PAUSE_MS);
