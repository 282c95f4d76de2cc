// The checksum that a heartbeat carries: XXH32 with seed 0, implemented only for whole 32-bit words (pixels).

const [PRIME_1, PRIME_2, PRIME_3, PRIME_4, PRIME_5] = Int32Array.of(
  0x9e3779b1,
  0x85ebca77,
  0xc2b2ae3d,
  0x27d4eb2f,
  0x165667b1,
);

/** @type {(value: number, bits: number) => number} */
const rotate = (value, bits) => (value << bits) | (value >>> (32 - bits));

/** @type {(sum: number, word: number) => number} */
const round = (sum, word) => Math.imul(rotate((sum + Math.imul(word, PRIME_2)) | 0, 13), PRIME_1);

/** @param {Int32Array} words */
export function checksum(words) {
  const striped = words.length & ~3;
  let hash = ((striped > 0 ? stripes(words, striped) : PRIME_5) + 4 * words.length) | 0;
  for (const word of words.subarray(striped))
    hash = Math.imul(rotate((hash + Math.imul(word, PRIME_3)) | 0, 17), PRIME_4);
  hash = Math.imul(hash ^ (hash >>> 15), PRIME_2);
  hash = Math.imul(hash ^ (hash >>> 13), PRIME_3);
  return hash ^ (hash >>> 16);
}

/** @type {(words: Int32Array, count: number) => number} */
function stripes(words, count) {
  let a = (PRIME_1 + PRIME_2) | 0;
  let b = PRIME_2;
  let c = 0;
  let d = -PRIME_1 | 0;
  for (let at = 0; at < count; at += 4) {
    a = round(a, words[at]);
    b = round(b, words[at + 1]);
    c = round(c, words[at + 2]);
    d = round(d, words[at + 3]);
  }
  return rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
}
