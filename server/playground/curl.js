// The curl command that repeats a request.
import { access, address } from "./requests.js";

const forShell = (word) => (/^[\w@=.:/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

// Within -F, curl gives commas, semicolons and quotes a meaning of its own.
const forPart = (path) => (/^[\w./-]+$/.test(path) ? path : `"${path.replace(/["\\]/g, "\\$&")}"`);

// Browsers hide folders, so the part's name stands for one where two files have the same name.
function pathOf([name, file], parts) {
  if (parts.some(([, other]) => other !== file && other.name === file.name)) return `${name}/${file.name}`;
  return file.name === "-" ? "./-" : file.name;
}

// `output` names the file for a reply that is not text.
export function curlCommand({ route, query, parts }, output) {
  const upload = parts.length === 1
    ? ["--data-binary", `@${pathOf(parts[0], parts)}`]
    : parts.flatMap((part) => ["-F", `${part[0]}=@${forPart(pathOf(part, parts))}`]);
  const words = [...upload, address(`v1/${route}`, query), ...(output ? ["-o", output] : [])];
  const key = access.key ? ' -H "Authorization: Bearer $CORNERD_API_KEY"' : "";
  return `curl${key} ${words.map(forShell).join(" ")}`;
}
