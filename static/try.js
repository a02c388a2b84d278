// The page of `serve --classifier`. It runs no model, so it needs no WebAssembly.
export {};

/** @typedef {{ name: string, only_if?: { question: string, labels: string[] } | null }} Question */
/** @typedef {{ label: string | null, labels?: string[], probabilities: Record<string, number>, evidence: [number, number][] }} Prediction */

const TYPING_MILLISECONDS = 200;
const [token, text] = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("#token, #text")]);
const [fault, answers] = document.querySelectorAll("#fault, #answers");

/** @param {string} tag @param {(string | Node)[]} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** With no body, it gives the questions. @param {AbortSignal} signal @param {object} [body] */
async function ask(signal, body) {
  const response = await fetch("api/v1/predict", {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token.value.trim()}` },
    body: JSON.stringify(body),
    signal,
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** @param {string} heading @param {string[]} codePoints @param {Prediction} prediction */
function card(heading, codePoints, { label, labels, probabilities, evidence }) {
  const chance = (/** @type {string} */ own) => {
    const percent = Math.round(100 * probabilities[own]);
    return `${own} (${percent > 99 ? "over 99" : percent}%)`;
  };
  const passage = element("p");
  let shown = 0;
  for (const [start, end] of evidence) {
    passage.append(
      codePoints.slice(shown, start).join(""),
      element("mark", codePoints.slice(start, end).join("")),
    );
    shown = end;
  }
  passage.append(codePoints.slice(shown).join(""));
  Object.assign(passage, { className: "overlay", dir: "auto" });
  const verdict = (labels ?? [label ?? ""]).map(chance).join(", ") || "None of these";
  return Object.assign(element("section", element("h2", heading + verdict), passage), { className: "card" });
}

/** @param {AbortSignal} signal */
async function cards(signal) {
  if (!token.value.trim()) throw new Error("Paste the token that the server printed, or was started with.");
  /** @type {{ questions: Question[] }} */
  const { questions } = await ask(signal);
  const typed = text.value;
  /** @type {Map<string, string[]>} */
  const given = new Map();
  const made = [];
  for (const { name, only_if } of questions) {
    if (only_if && !given.get(only_if.question)?.some((label) => only_if.labels.includes(label))) continue;
    /** @type {Prediction[]} */
    const [prediction] = await ask(signal, { texts: [typed], question: name });
    if (!Object.keys(prediction.probabilities).length) break;
    given.set(name, prediction.labels ?? [prediction.label ?? ""]);
    made.push(card(questions.length > 1 ? `${name}: ` : "", [...typed], prediction));
  }
  return made;
}

let latest = new AbortController();
async function update() {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  await new Promise((resolve) => setTimeout(resolve, TYPING_MILLISECONDS));
  const outcome = await cards(signal).catch((/** @type {Error} */ error) => error);
  if (signal.aborted) return;
  fault.textContent = outcome instanceof Error ? outcome.message : "";
  answers.replaceChildren(...(outcome instanceof Error ? [] : outcome));
}

// The link's token leaves the address bar and the history.
function takeToken() {
  token.value = new URLSearchParams(location.hash.slice(1)).get("token") ?? token.value;
  history.replaceState(null, "", location.pathname);
  update();
}

addEventListener("input", update);
addEventListener("hashchange", takeToken);
takeToken();
