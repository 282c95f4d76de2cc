// Sizes the canvas to its parent, on whole pixels of the screen.

/** A whole scale is taken if it is at least this share of the scale that would fill the room. */
const NEARLY = 0.95;

/**
 * Keeps the canvas fitted as the window, the zoom or the screen changes.
 * @param {HTMLCanvasElement} canvas
 * @param {() => void} moved
 * @returns {() => void} To be called when the picture's size changes.
 */
export function fitToParent(canvas, moved) {
  const parent = /** @type {HTMLElement} */ (canvas.parentElement);

  function fit() {
    if (canvas.width === 0) return;
    const [room, density] = [parent.getBoundingClientRect(), devicePixelRatio];
    const [roomWidth, roomHeight] = [Math.round(room.width * density), Math.round(room.height * density)];
    const filling = Math.min(roomWidth / canvas.width, roomHeight / canvas.height);
    const scale = Math.floor(filling) >= NEARLY * filling ? Math.floor(filling) : filling;
    const [width, height] = [Math.round(canvas.width * scale), Math.round(canvas.height * scale)];
    const css = (/** @type {number} */ pixels) => `${Math.floor(pixels) / density}px`;
    Object.assign(canvas.style, {
      left: css((roomWidth - width) / 2),
      top: css((roomHeight - height) / 2),
      width: css(width),
      height: css(height),
      // Below twice the size, pixels of uneven width spoil text more than a filter does.
      imageRendering: scale >= 2 || scale === 1 ? "pixelated" : "auto",
    });
    moved();
  }

  function watchDensity() {
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watchDensity, { once: true });
    fit();
  }

  new ResizeObserver(fit).observe(parent);
  watchDensity();
  return fit;
}
