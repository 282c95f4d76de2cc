// Converts an object's fields to and from editable JSON text, and computes the PATCH body for an edit.

/** @typedef {Record<string, unknown>} Fields */

/**
 * @param {unknown} value
 * @returns {value is Fields}
 */
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {Fields} fields */
export function format(fields) {
  const lines = Object.entries(fields).map(([name, value]) => `  ${JSON.stringify(name)}: ${JSON.stringify(value)}`);
  return `{\n${lines.join(",\n")}\n}`;
}

/** @param {string} text */
export function parse(text) {
  // JSON.stringify would write an infinity as null, which resets the field.
  const fields = JSON.parse(text, (name, value) => {
    if (value === Infinity || value === -Infinity) throw new Error(`${name}: this number is too large`);
    return value;
  });
  if (!isRecord(fields)) throw new Error('Write the fields in braces, as in {"x": 100}.');
  return fields;
}

/**
 * The fields that differ, with `null` for those that were removed. The server merges `data` recursively, so `data` is
 * compared recursively too.
 * @param {Fields} before
 * @param {Fields} after
 * @returns {Fields}
 */
export function changes(before, after, merged = false) {
  const removed = Object.keys(before).filter((name) => !Object.hasOwn(after, name));
  const changed = Object.entries(after).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]),
  );
  return Object.fromEntries([
    ...removed.map((name) => [name, null]),
    ...changed.map(([name, value]) => {
      const old = before[name];
      return [
        name,
        (merged || name === "data") && isRecord(old) && isRecord(value) ? changes(old, value, true) : value,
      ];
    }),
  ]);
}
