// Keeps the secret with which a viewer gets its id back after a reconnection or a reload.
//
// The secret is in sessionStorage only between two loads of the page. A duplicated tab gets a copy of that storage,
// and the frames of one tab share it, so a secret that stayed there would make two viewers fight over one id.

export class Session {
  /** The id that the server gave this viewer. */
  id = "";
  /** Empty until the server gives one. */
  secret = "";
  #key = "";

  constructor() {
    addEventListener("pagehide", () => this.secret && this.#changeStored((secrets) => secrets.push(this.secret)));
    addEventListener("pageshow", ({ persisted }) => persisted && this.#takeStored());
  }

  /** @param {string} world A session belongs to one world, so another world starts another session. */
  enter(world) {
    const key = `spritecast ${location.pathname} ${world}`;
    if (key === this.#key) return;
    this.#key = key;
    this.secret = "";
    this.#takeStored();
  }

  #takeStored() {
    this.#changeStored((secrets) => (this.secret = secrets.shift() ?? ""));
  }

  /** @param {(secrets: string[]) => unknown} change */
  #changeStored(change) {
    try {
      const secrets = sessionStorage.getItem(this.#key)?.split(" ").filter(Boolean) ?? [];
      change(secrets);
      sessionStorage.setItem(this.#key, secrets.join(" "));
    } catch {
      // Storage is refused to some framed pages. There, the id lasts through a reconnection but not through a reload.
    }
  }
}
