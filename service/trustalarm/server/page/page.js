// Chain text is only ever put in text nodes, so it stays text.

const EXAMPLES = {
  "A slip": {
    question:
      "A school buys 6 boxes of 14 pens and hands out 25 of them. How many pens are left?",
    reasoning: [
      "Each box holds 14 pens, and the school buys 6 boxes.",
      "That makes 6 * 14 = 86 pens in all.",
      "After handing out 25, there are 86 - 25 = 61 pens left.",
      "The answer is 61.",
    ],
  },
  "A sound chain": {
    question: "A train covers 150 km in 2 hours. How far does it go in 5 hours at that speed?",
    reasoning: [
      "The speed is 150 / 2 = 75 km per hour.",
      "In 5 hours the train covers 75 * 5 = 375 km.",
      "The answer is 375.",
    ],
  },
  "An unsupported claim": {
    question: "When did the Harbour Museum open, and who designed it?",
    context: "The Harbour Museum opened in 1987 in a former customs house. Entry is free.",
    reasoning: [
      "The passage says that the Harbour Museum opened in 1978.",
      "It was designed by Studio Lindqvist, at a cost of 12 million dollars.",
      "So it opened in 1978 and was designed by Studio Lindqvist.",
    ],
  },
  "A loop": {
    question: "What is 12 + 30?",
    reasoning: [
      "Adding the two gives 12 + 30 = 42.",
      ...Array(6).fill("Wait, let me check once more how the answer should be written."),
    ],
  },
};
const STATUS_NAMES = { passed: "Passed", flagged: "Flagged", unchecked: "Not checked" };

const byId = (id) => document.getElementById(id);
const twoPlaces = (value) => (value === null ? "–" : value.toFixed(2));
let pending = new AbortController();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function severity(findings) {
  return findings.some((finding) => finding.certain && !finding.recovered) ? "certain" : "suspect";
}

// Offsets count code points, where a JavaScript string counts UTF-16 units. Spans may overlap.
function markedText(text, findings) {
  const points = Array.from(text);
  const edges = new Set([0, points.length, ...findings.flatMap((f) => [f.start, f.end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  const marked = element("p", "text");
  for (let index = 1; index < cuts.length; index++) {
    const [start, end] = [cuts[index - 1], cuts[index]];
    const piece = points.slice(start, end).join("");
    const covering = findings.filter((f) => f.start <= start && end <= f.end);
    marked.append(covering.length ? element("mark", severity(covering), piece) : piece);
  }
  return marked;
}

function findingLine(finding) {
  const weight = finding.recovered ? "corrected later" : finding.certain ? "certain" : "possible";
  const tag = element("span", "tag", `${finding.check}, ${weight}`);
  return element("p", `finding ${severity([finding])}`, tag, " ", finding.message);
}

function stepRow(step, index, findings, isWeakest) {
  const body = element("div", "body", markedText(step.text, findings));
  for (const finding of findings) body.append(findingLine(finding));
  const score = element("span", "score", twoPlaces(step.score));
  if (isWeakest) score.append(element("small", "", "first suspect"));
  if (step.source !== "reply") score.append(element("small", "", step.source));
  const row = element("li", isWeakest ? "weakest" : "", element("span", "number", index + 1));
  row.append(body, score);
  if (step.score !== null) row.style.setProperty("--score", step.score);
  row.classList.toggle("scored", step.score !== null);
  return row;
}

function showVerdict(verdict) {
  byId("summary").className = verdict.status;
  byId("status").textContent = STATUS_NAMES[verdict.status];
  byId("reason").textContent = verdict.reason;
  byId("risk").textContent = twoPlaces(verdict.risk);
  byId("threshold").textContent = `threshold ${twoPlaces(verdict.threshold)}`;
  byId("ris").textContent = twoPlaces(verdict.ris);
  byId("action").textContent = verdict.action;
  byId("footnote").textContent = `${verdict.latency_ms.toFixed(1)} ms, model ${verdict.model}`;
  byId("json").textContent = JSON.stringify(verdict, null, 2);

  const findings = verdict.steps.map(() => []);
  for (const finding of verdict.findings) findings[finding.step]?.push(finding);
  const rows = document.createDocumentFragment();
  verdict.steps.forEach((step, index) => {
    const isWeakest = verdict.flagged && index === verdict.weakest_step;
    rows.append(stepRow(step, index, findings[index], isWeakest));
  });
  byId("steps").replaceChildren(rows);
  show("result");
}

function show(shown) {
  for (const id of ["hint", "error", "result"]) byId(id).hidden = id !== shown;
  // On a narrow screen the verdict is below the form.
  byId(shown === "result" ? "summary" : shown).scrollIntoView({ block: "nearest" });
}

async function requestVerdict(signal) {
  const request = { reasoning: byId("reasoning").value, agent: "page" };
  for (const name of ["question", "context"]) {
    if (byId(name).value.trim()) request[name] = byId(name).value;
  }
  const key = byId("key").value.trim();
  const headers = { "content-type": "application/json" };
  // A header takes bytes, written one to a character.
  if (key) headers.authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  const options = { method: "POST", headers, body: JSON.stringify(request), signal };
  const reply = await fetch("verify", options).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (reply.ok) return reply.json();
  if (reply.status === 401) {
    byId("key-box").hidden = false;
    byId("key").focus();
    throw new Error(key ? "That API key is wrong." : "This service needs its API key.");
  }
  const body = await reply.json().catch(() => null);
  throw new Error(`Refused with ${reply.status}: ${body?.error?.message ?? reply.statusText}`);
}

async function verify(event) {
  event.preventDefault();
  // A slow reply to an earlier chain must not replace the verdict on this one.
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  byId("output").ariaBusy = "true";
  try {
    showVerdict(await requestVerdict(signal));
  } catch (error) {
    if (signal.aborted) return;
    byId("error").textContent = error.message;
    show("error");
  }
  byId("output").ariaBusy = "false";
}

function pick({ question, reasoning, context = "" }) {
  byId("question").value = question;
  byId("reasoning").value = reasoning.join("\n");
  byId("context").value = context;
  byId("context-box").open = context !== "";
  byId("form").requestSubmit();
}

for (const [name, example] of Object.entries(EXAMPLES)) {
  const button = element("button", "", name);
  button.type = "button";
  button.addEventListener("click", () => pick(example));
  byId("examples").append(button);
}
byId("form").addEventListener("submit", verify);
byId("form").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId("form").requestSubmit();
});
