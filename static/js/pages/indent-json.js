// Indents JSON without parsing it. JSON.parse would round 64-bit numbers, reorder keys and drop repeated ones.

const INDENT = "  ";
// The closing quote is optional because a preview may end inside a string.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

/**
 * Only the white space between tokens changes.
 * @param {string} text JSON, or the start of it
 * @returns {string}
 */
export function indentJson(text) {
  let depth = 0;
  let indented = "";
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === "{" || token === "[") indented += `${token}\n${INDENT.repeat(++depth)}`;
    else if (token === "}" || token === "]") indented += `\n${INDENT.repeat(--depth)}${token}`;
    else if (token === ",") indented += `,\n${INDENT.repeat(depth)}`;
    else indented += token === ":" ? ": " : token;
  }
  return indented;
}
