// Scales the canvas to fit its parent element, aligned to whole device pixels.

/** The scale is rounded down to an integer if that keeps at least this share of the largest scale that fits. */
const INTEGER_SCALE_THRESHOLD = 0.95;

/**
 * Keeps the canvas fitted as the window, the zoom or the screen changes.
 * @param {HTMLCanvasElement} canvas
 * @param {() => void} onFit Called after each change of the canvas's position or size.
 * @returns {() => void} Call this when the picture's size changes.
 */
export function fitToParent(canvas, onFit) {
  const parent = /** @type {HTMLElement} */ (canvas.parentElement);

  function fit() {
    if (canvas.width === 0) return;
    const [box, pixelRatio] = [parent.getBoundingClientRect(), devicePixelRatio];
    const [boxWidth, boxHeight] = [Math.round(box.width * pixelRatio), Math.round(box.height * pixelRatio)];
    const maxScale = Math.min(boxWidth / canvas.width, boxHeight / canvas.height);
    const scale = Math.floor(maxScale) >= INTEGER_SCALE_THRESHOLD * maxScale ? Math.floor(maxScale) : maxScale;
    const [width, height] = [Math.round(canvas.width * scale), Math.round(canvas.height * scale)];
    const css = (/** @type {number} */ pixels) => `${Math.floor(pixels) / pixelRatio}px`;
    Object.assign(canvas.style, {
      left: css((boxWidth - width) / 2),
      top: css((boxHeight - height) / 2),
      width: css(width),
      height: css(height),
      // Below twice the size, pixels of uneven width spoil text more than a filter does.
      imageRendering: scale >= 2 || scale === 1 ? "pixelated" : "auto",
    });
    onFit();
  }

  function watchPixelRatio() {
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", watchPixelRatio, { once: true });
    fit();
  }

  new ResizeObserver(fit).observe(parent);
  watchPixelRatio();
  return fit;
}
