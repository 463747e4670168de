// Calls to the server, and the curl command that repeats them.
import { $ } from "./dom.js";

const SHOWN_SETTINGS = ["range", "filter", "equalize", "clip_limit", "tiles"];

const apiKey = () => $("#key input").value.trim();
const address = (route, query) => new URL(query?.size ? `${route}?${query}` : route, location);

async function call(url, body) {
  const headers = apiKey() ? { Authorization: `Bearer ${apiKey()}` } : {};
  const reply = await fetch(url, { method: body ? "POST" : "GET", body, headers }).catch((error) => {
    throw new Error(`The request did not reach the server: ${error.message}`);
  });
  if (reply.ok) return reply;
  if (reply.status === 401) $("#key").hidden = false;
  const problem = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw new Error(`${problem.detail} (HTTP ${reply.status})`);
}

// The server's own picture is in the frame of the corners, also for files that browsers cannot show.
async function pictureOf(photo, settings) {
  const shown = [...settings].filter(([name]) => SHOWN_SETTINGS.includes(name));
  const query = new URLSearchParams([["format", "jpeg"], ["color", true], ...shown]);
  if (photo.query !== String(query)) {
    const reply = await call(address("v1/image", query), photo.file);
    Object.assign(photo, { query: String(query), picture: await createImageBitmap(await reply.blob()) });
  }
  return photo.picture;
}

function pairForm(a, b) {
  const form = new FormData();
  form.append("a", a.file, "a");
  form.append("b", b.file, "b");
  return form;
}

export async function analyse(inputs, query) {
  const [a, b] = inputs;
  const url = address(b ? "v1/match" : "v1/features", query);
  const pictures = await Promise.all(inputs.map((photo) => pictureOf(photo, query)));
  const reply = await call(url, b ? pairForm(a, b) : a.file);
  const body = await reply.json();
  return {
    views: (b ? [body.a, body.b] : [body]).map((view, i) => ({ ...view, picture: pictures[i] })),
    matches: body.matches,
    model: body.model,
    warnings: body.warnings,
    wantsModel: query.has("model"),
    timing: reply.headers.get("Server-Timing") ?? "",
    command: curlCommand(url, inputs.map((photo) => photo.file.name)),
  };
}

function curlCommand(url, names) {
  const shell = (word) => (/^[\w@=.:/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  // Within -F, curl gives commas, semicolons and quotes a meaning of its own.
  const part = (name) => (/^[\w.-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`);
  const upload = names.length === 1
    ? `--data-binary ${shell(`@${names[0]}`)}`
    : names.map((name, i) => `-F ${shell(`${"ab"[i]}=@${part(name)}`)}`).join(" ");
  const key = apiKey() ? ' -H "Authorization: Bearer $CORNERD_API_KEY"' : "";
  return `curl${key} ${upload} ${shell(url.href)}`;
}

export const serverOptions = async () => (await call(address("v1/options"))).json();
export const serverInfo = async () => (await call(address("v1/info"))).json();
