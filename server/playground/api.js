// The API page: each route and schema of the OpenAPI document.
import { $, counted, make } from "./dom.js";
import { address } from "./requests.js";
import { loadSpecification, parametersOf, prose, rangeOf, resolve } from "./specification.js";

const joined = (lists, separator) => lists.flatMap((list, i) => (i ? [separator, ...list] : list));
const paragraphs = (text) => text?.trim().split(/\n\n+/).map((part) => make("p", {}, ...prose(part))) ?? [];

// A schema's type in words, with links to the schemas that have names.
function typeOf(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").pop();
    return [make("a", { href: `#${name}` }, name)];
  }
  const choices = schema.enum ?? ("const" in schema ? [schema.const] : null);
  if (choices) return joined(choices.map((choice) => [make("code", {}, String(choice))]), " ");
  if (schema.allOf) return joined(schema.allOf.map(typeOf), " and ");
  if (!schema.type) return joined((schema.oneOf ?? schema.anyOf ?? []).map(typeOf), " or ");
  const words = [schema.type].flat().map((type) => {
    if (type === "array") return ["list of ", ...typeOf(schema.items ?? {})];
    if (schema.format === "binary" || schema.contentMediaType) return ["file"];
    return [type === "null" ? type : `${type} ${rangeOf(schema)}`.trim()];
  });
  return joined(words, " or ");
}

function entry(name, note, ...content) {
  return [make("dt", {}, make("code", {}, name), make("small", {}, note)), make("dd", {}, ...content)];
}

function typeLine(schema) {
  const initial = "default" in schema ? [", by default ", make("code", {}, String(schema.default))] : [];
  return make("span", { className: "type" }, ...typeOf(schema), ...initial);
}

function membersOf(schema) {
  const { properties, required = [] } = schema.items ?? schema;
  if (!properties) return [];
  const entries = Object.entries(properties).flatMap(([name, member]) => {
    const note = required.includes(name) ? "" : "optional";
    return entry(name, note, ...prose(resolve(member).description), typeLine(member), ...membersOf(member));
  });
  return [make("dl", {}, ...entries)];
}

function exampleOf(method, path, operation, form) {
  const needed = form?.required ?? form?.oneOf?.[0].required ?? Object.keys(form?.properties ?? {});
  const parts = needed.map((name) => `-F ${name}=@${name}.${name === "camera" ? "yaml" : "jpg"} `);
  const [type = "text/plain"] = Object.keys(resolve(operation.responses[200]).content ?? {});
  const output = method === "get" || /json|text/.test(type) ? "" : ` -o reply.${type.split(/[/-]/).pop()}`;
  return make("pre", {}, `curl ${parts.join("")}${address(`.${path}`)}${output}`);
}

function parameterList(operation) {
  const parameters = parametersOf(operation);
  if (!parameters.length) return [];
  const entries = parameters.flatMap(({ name, description, schema }) =>
    entry(name, "", ...prose(description), typeLine(resolve(schema))));
  const title = make("summary", {}, `${counted(parameters.length, "parameter")} in the query`);
  return [make("details", {}, title, make("dl", {}, ...entries))];
}

function replyList(operation) {
  const entries = Object.entries(operation.responses).flatMap(([status, reply]) => {
    const { description, content = {} } = resolve(reply);
    const types = Object.entries(content).map(([type, { schema }]) =>
      (schema?.$ref ? [...typeOf(schema), ` as ${type}`] : [type]));
    return entry(status, "", ...prose(description), make("span", { className: "type" }, ...joined(types, ", or ")));
  });
  return [make("h4", {}, "Replies"), make("dl", {}, ...entries)];
}

function routeSection(path, method, operation) {
  const body = resolve(operation.requestBody ?? {});
  const multipart = body.content?.["multipart/form-data"];
  const form = multipart && resolve(multipart.schema);
  return make(
    "section",
    { id: operation.operationId },
    make("h3", {}, make("span", { className: "method" }, method.toUpperCase()), " ", path),
    make("p", { className: "lead" }, `${operation.summary}.`),
    ...paragraphs(operation.description),
    exampleOf(method, path, operation, form),
    ...(form ? [make("h4", {}, "Parts"), ...paragraphs(body.description), ...membersOf(form)] : []),
    ...parameterList(operation),
    ...replyList(operation),
  );
}

function schemaSection([name, schema]) {
  const type = schema.properties ? [] : [typeLine(schema)];
  return make("section", { id: name }, make("h3", {}, name), ...paragraphs(schema.description), ...type, ...membersOf(schema));
}

function showReference({ info, paths, components }) {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => routeSection(path, method, operation)));
  const schemas = Object.entries(components.schemas).map(schemaSection);
  const keys = Object.values(components.securitySchemes).flatMap(({ scheme, description }) =>
    paragraphs(`An API key goes in the \`Authorization\` header, as a ${scheme} token. ${description}`));
  $("main").append(make("h2", {}, info.summary), ...paragraphs(info.description), ...keys, ...routes);
  $("main").append(make("h2", {}, "Schemas"), ...schemas);
  const link = (section) => make("a", { href: `#${section.id}` }, section.firstChild.lastChild.textContent);
  $("nav").append(make("h2", {}, `Routes of ${info.version}`), ...routes.map(link), make("h2", {}, "Schemas"), ...schemas.map(link));
  // The browser looked for the address's fragment before the sections were there.
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

loadSpecification().then(showReference, (error) => {
  $("main").append(make("p", { className: "notice", role: "alert" }, error.message));
});
