// Commands that a person can paste into a terminal, whatever the names in them hold.

const PLAIN = /^[\w@%+:,./-]+$/;

// A terminal acts on control characters even between quotes, so their bytes are spelt out.
const spelt = (text) =>
  `$'${[...new TextEncoder().encode(text)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("")}'`;

// Backslashes stand outside the quotes, since fish reads them as escapes inside.
export function quoted(word) {
  if (PLAIN.test(word)) return word;
  return word.replace(/(['\\])|(\p{C}+)|[^'\\\p{C}]+/gu, (part, escaped, control) =>
    escaped ? `\\${part}` : control ? spelt(part) : `'${part}'`) || "''";
}

// After "--", no name can be taken for an option or a subcommand's end.
export const command = (start, ...names) =>
  [start, ...(names.some((name) => /^[-+]/.test(name)) ? ["--"] : []), ...names.map(quoted)].join(" ");
