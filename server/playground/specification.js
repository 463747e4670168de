// Reads the OpenAPI document, which has the words for the parameters' hints and for the API page.
import { make } from "./dom.js";
import { getJson } from "./requests.js";

let specification = null;

export const loadSpecification = async () => (specification = await getJson("openapi.json"));

// What stands beside a reference takes the place of the same member in its target.
export function resolve({ $ref, ...own }) {
  if (!$ref) return own;
  return { ...resolve($ref.split("/").slice(1).reduce((node, key) => node[key], specification)), ...own };
}

export const parametersOf = (operation) => (operation.parameters ?? []).map(resolve);

// Descriptions use only Markdown's code spans.
export const prose = (text = "") => text.split("`").map((piece, i) => (i % 2 ? make("code", {}, piece) : piece));

// For a schema, or for an entry of /v1/options, whose members have the same names.
export function rangeOf({ minimum, exclusiveMinimum, maximum }) {
  if (exclusiveMinimum !== undefined) return `above ${exclusiveMinimum}${maximum ? ` and at most ${maximum}` : ""}`;
  if (minimum === undefined) return "";
  return maximum === undefined ? `from ${minimum}` : `from ${minimum} to ${maximum}`;
}
