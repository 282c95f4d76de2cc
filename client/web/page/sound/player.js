// Fetches and decodes a world's sounds, and plays its cues.

/** @import { Cue, SoundEntry } from "../stream/incoming.js" */
/**
 * @typedef {object} Host
 * @property {(name: string) => Promise<Response>} fetch Fetches the file of a sound.
 * @property {() => void} blocked Called for each cue that the browser does not allow before a click or a key.
 */

/** Sounds are loaded before their first cue until so many seconds are decoded. A second takes up to 400 kB in stereo. */
const PRELOADED_SECONDS = 600;
/** A cue waits at most this long for its sound to load. After that it would no longer belong to its picture. */
const LONGEST_WAIT_MS = 1000;

export class SoundPlayer {
  #context = new AudioContext();
  #host;
  /** @type {Map<string, { version: number, buffer?: AudioBuffer, loading?: Promise<void> }>} */
  #sounds = new Map();

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
    for (const type of ["pointerdown", "pointerup", "keydown"]) {
      addEventListener(type, () => this.#context.state === "running" || this.#context.resume(), { capture: true });
    }
  }

  /** @param {SoundEntry[]} list All the sounds that the world has now. */
  async setSounds(list) {
    const known = this.#sounds;
    const sounds = (this.#sounds = new Map());
    for (const { name, version } of list) {
      sounds.set(name, known.get(name)?.version === version ? known.get(name) : { version });
    }
    let seconds = 0;
    for (const [name, sound] of sounds) {
      if (sounds !== this.#sounds || seconds >= PRELOADED_SECONDS) return;
      await this.#load(name);
      seconds += sound.buffer?.duration ?? 0;
    }
  }

  /** @param {Cue} cue */
  async play({ name, volume }) {
    const [sound, cuedAt] = [this.#sounds.get(name), performance.now()];
    if (!sound?.buffer) await this.#load(name);
    if (!sound?.buffer || performance.now() - cuedAt > LONGEST_WAIT_MS) return;
    // A suspended context would keep its sources, and play them all at the first click.
    if (this.#context.state !== "running") return this.#host.blocked();
    const source = new AudioBufferSourceNode(this.#context, { buffer: sound.buffer });
    source.connect(new GainNode(this.#context, { gain: volume })).connect(this.#context.destination);
    source.start();
  }

  /**
   * Loads a sound once. After a failure, its next cue tries again.
   * @param {string} name
   */
  #load(name) {
    const sound = this.#sounds.get(name);
    if (!sound) return;
    const load = async () => {
      const response = await this.#host.fetch(name);
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      sound.buffer = await this.#context.decodeAudioData(await response.arrayBuffer());
    };
    return (sound.loading ??= load().catch((error) => {
      console.warn(`The sound "${name}" cannot be played:`, error);
      sound.loading = undefined;
    }));
  }
}
