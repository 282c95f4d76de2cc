// Fetches and decodes a world's sounds, and plays its cues.

/** @import { Cue, SoundEntry } from "../stream/incoming.js" */
/** @typedef {(name: string) => Promise<Response>} FetchSound */

/** Sounds are loaded before their first cue until so many seconds are decoded. A second takes up to 400 kB in stereo. */
const PRELOADED_SECONDS = 600;
/** A cue waits at most this long for its sound to load. After that it would no longer belong to its picture. */
const LONGEST_WAIT_MS = 1000;

/** It dispatches `blocked` whenever `isBlocked` may have changed. */
export class SoundPlayer extends EventTarget {
  #context = new AudioContext({ latencyHint: "interactive" });
  #fetchSound;
  /** @type {Map<string, { version: number, buffer?: AudioBuffer, loading?: Promise<void> }>} */
  #sounds = new Map();

  /** @param {FetchSound} fetchSound */
  constructor(fetchSound) {
    super();
    this.#fetchSound = fetchSound;
    this.#context.onstatechange = () => this.dispatchEvent(new Event("blocked"));
    for (const type of ["pointerdown", "pointerup", "keydown"]) {
      addEventListener(type, () => this.#context.state === "running" || this.#context.resume(), { capture: true });
    }
  }

  /** Whether there are sounds, which the browser will not play until the user has clicked or pressed a key. */
  get isBlocked() {
    return this.#sounds.size > 0 && this.#context.state !== "running";
  }

  /** @param {SoundEntry[]} list All the sounds that the world has now. */
  async setSounds(list) {
    const known = this.#sounds;
    const sounds = (this.#sounds = new Map());
    for (const { name, version } of list) {
      sounds.set(name, known.get(name)?.version === version ? known.get(name) : { version });
    }
    this.dispatchEvent(new Event("blocked"));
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
    // A suspended context would keep its sources, and play them all at the first click.
    if (!sound?.buffer || this.isBlocked || performance.now() - cuedAt > LONGEST_WAIT_MS) return;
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
      const response = await this.#fetchSound(name);
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      sound.buffer = await this.#context.decodeAudioData(await response.arrayBuffer());
    };
    return (sound.loading ??= load().catch((error) => {
      console.warn(`The sound "${name}" cannot be played:`, error);
      sound.loading = undefined;
    }));
  }
}
