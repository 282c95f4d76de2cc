// Reads and writes JSON without changing it: a number keeps its digits, where `JSON.parse` would round it to a double.

/** @typedef {string | any[] | Members} Value A string here is the source of a number, a string or a constant. */
/** @typedef {Map<string, any>} Members Each is a `Value`. */

const SCALAR = /"(?:[^"\\\n]|\\.)*"|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.])|(?:true|false|null)\b/y;
const SPACE = /\s*/y;

/**
 * Parses a JSON object. A comma may follow the last member, and may be missing at the end of a line, so that whole
 * lines can be added and deleted. An error names the line.
 * @param {string} text
 * @returns {Members}
 */
export function parse(text) {
  let at = 0;

  /** @type {(message: string) => never} */
  const fail = (message) => {
    throw new Error(`Line ${text.slice(0, at).split("\n").length}: ${message}.`);
  };

  /** @param {RegExp} pattern */
  function take(pattern) {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0] ?? "";
    at += found.length;
    return found;
  }

  /** @param {string} character */
  function skip(character) {
    take(SPACE);
    return text[at] === character && ++at > 0;
  }

  /** @param {string} expected */
  function scalar(expected) {
    take(SPACE);
    const source = take(SCALAR) || fail(`expected ${expected}`);
    try {
      JSON.parse(source);
    } catch {
      fail(String.raw`a string has a wrong escape or a tab; write \\ for a backslash and \t for a tab`);
    }
    return source;
  }

  /**
   * @param {string} closer
   * @param {() => void} readItem
   */
  function items(closer, readItem) {
    while (!skip(closer)) {
      if (at === text.length) fail(`a ${closer} is missing`);
      readItem();
      const endsLine = take(SPACE).includes("\n") || at === text.length;
      if (!skip(",") && !endsLine && text[at] !== closer) fail(`expected a comma or ${closer}`);
    }
  }

  function members() {
    /** @type {Members} */
    const found = new Map();
    items("}", () => {
      const expected = "a name in double quotes";
      const name = text[at] === '"' ? JSON.parse(scalar(expected)) : fail(`expected ${expected}`);
      if (found.has(name)) fail(`"${name}" is given twice; delete one`);
      if (!skip(":")) fail(`expected a colon after "${name}"`);
      found.set(name, value());
    });
    return found;
  }

  /** @returns {Value} */
  function value() {
    if (skip("{")) return members();
    if (!skip("[")) return scalar("a value; text goes in double quotes");
    /** @type {Value[]} */
    const list = [];
    items("]", () => list.push(value()));
    return list;
  }

  const whole = skip("{") ? members() : fail('write the fields in braces, as in {"x": 100}');
  take(SPACE);
  return at === text.length ? whole : fail("there is more after the last }");
}

/**
 * @param {Value} value
 * @returns {string} JSON on one line.
 */
export function stringify(value) {
  if (typeof value === "string") return value;
  return Array.isArray(value) ? `[${value.map(stringify).join(", ")}]` : `{${lines(value).join(", ")}}`;
}

/** @param {Members} members */
export const lines = (members) => [...members].map(([name, value]) => `${JSON.stringify(name)}: ${stringify(value)}`);
