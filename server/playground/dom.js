export const $ = (selector) => document.querySelector(selector);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
