// Chooses the view and the scale that the page asks the server for, as the address, the window, the user's gestures
// and the server's control messages change.
//
// Zooms and sizes here are those of the stream, which count `pixelRatio` pixels of the screen as one. The server picks
// the detail of large images by that count, so it is in CSS pixels only where something has a size in pixels: on a map,
// at a zoom that the server sets, and in a world with `keep_size` or ranges of zooms.

import { scaleOf } from "../address.js";
import * as outgoing from "../stream/outgoing.js";
import { addressedView, clamp, fittingZoom, heldInside, heldOnMap, mapView, middleOf, viewQuery } from "./views.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Rect, Scale } from "../stream/decoder.js" */
/** @import { Layout } from "./layout.js" */
/** @import { MapPosition } from "./views.js" */
/** @typedef {{ clientX: number, clientY: number }} WindowPoint */

/** The range of a zoom, from docs/protocol.md. */
const [MIN_ZOOM, MAX_ZOOM] = [1 / 1024, 64];
/** Gestures zoom a map in this far, or further if the whole world takes more than a quarter of that. */
const MAX_MAP_ZOOM = 8;

export class Camera {
  /** Pixels of the canvas for each pixel that the stream counts. */
  pixelRatio = 1;
  #viewer;
  #layout;
  /** @type {[number, number]} The size that the picture has to fit. */
  #room = [1, 1];
  /** @type {Rect | undefined} The view that replaces the address's. The picture may not show it yet. */
  #view;
  /** @type {MapPosition | undefined} Set while the picture fills the room: on a map, or at a zoom that the server sets. */
  #map;
  /** Whether any frame has had something whose size is in pixels of the picture. */
  #hasMarkers = false;
  /** The fractions of a pixel of the world that scrolling has not yet moved the view by. */
  #scrollRemainder = [0, 0];
  #hasMoved = false;
  #worldSize = "";
  /** The scale and the view that the server knows, as JSON. */
  #sent = "";

  /**
   * @param {Viewer} viewer
   * @param {Layout} layout
   */
  constructor(viewer, layout) {
    this.#viewer = viewer;
    this.#layout = layout;
  }

  get navigation() {
    return this.#viewer.control.navigation;
  }

  /** The id of the object that the view follows, or an empty string. */
  get followed() {
    return this.#viewer.control.follow ?? (this.#hasMoved ? "" : this.#viewer.address.follow);
  }

  /** Goes back to what the address asks for. */
  reset() {
    this.#view = this.#map = undefined;
    this.#hasMoved = this.#hasMarkers = false;
  }

  /** Prepares a new connection's decoder. */
  connect() {
    this.#measure(Boolean(this.#map));
    this.#configureDecoder();
    this.#sent = this.#request();
  }

  /** The camera's part of the stream's query. */
  query() {
    const { address } = this.#viewer;
    const [view, scale] = [this.#view, this.#scale()];
    // The address's own text is passed on, so that the server can say what is wrong with it.
    const asWritten = !this.#map && scaleOf(address) && { zoom: address.zoom, fit: address.fit };
    return {
      view: view ? [view.x, view.y, view.width, view.height].join() : viewQuery(address),
      follow: this.#hasMoved ? "" : address.follow,
      ...(asWritten || ("fit" in scale ? { fit: scale.fit.join("x") } : scale)),
    };
  }

  /** Call this after each frame and heartbeat. */
  checkFrame() {
    const { worldSize, dependsOnPixelSize } = this.#viewer.decoder;
    if (dependsOnPixelSize && !this.#hasMarkers) {
      this.#hasMarkers = true;
      this.adapt();
    }
    if (this.#viewer.control.zoom) this.#configureDecoder();
    if (worldSize[0] === 0 || worldSize.join() === this.#worldSize) return;
    this.#worldSize = worldSize.join();
    if (this.#map) {
      this.#map = heldOnMap({ ...this.#map, zoom: Math.max(this.#map.zoom, this.#leastZoom()) }, this.#room, worldSize);
    } else if (this.#view) {
      const { width, height } = addressedView({ ...this.#viewer.address, follow: this.followed }, worldSize);
      this.#view = heldInside({ ...this.#view, width, height }, worldSize);
    }
    this.adapt();
  }

  /** Adapts to the window and to the server's control message. This is no gesture, so it ends no following. */
  adapt() {
    const { address, control, decoder } = this.#viewer;
    if (decoder.worldSize[0] === 0) return;
    const fillsRoom = this.navigation === "map" || Boolean(control.zoom && !control.view);
    this.#measure(fillsRoom);
    if (fillsRoom) {
      this.#map ??= this.#firstMapPosition();
      if (control.zoom) this.#map = heldOnMap({ ...this.#map, zoom: control.zoom }, this.#room, decoder.worldSize);
      this.#view = mapView(this.#map, this.#room);
    } else if (this.#map || (!this.#hasMoved && (control.follow || this.#view))) {
      this.#map = undefined;
      this.#view = addressedView({ ...address, follow: this.followed }, decoder.worldSize);
    }
    if (this.#request() !== this.#sent) this.#sendScale(this.#view, false);
    else this.#configureDecoder();
  }

  /**
   * Moves the view's top-left corner to this position, as far as the world's edges allow.
   * @param {number} x
   * @param {number} y
   */
  scrollTo(x, y) {
    const { decoder, control, state } = this.#viewer;
    if (state !== "open") return;
    const from = this.#currentView();
    if (this.#map) {
      const position = { ...middleOf({ ...from, x, y }), zoom: this.#currentPosition().zoom };
      return this.#moveMap(heldOnMap(position, this.#room, decoder.worldSize));
    }
    const to = heldInside({ ...decoder.view, x, y }, decoder.worldSize);
    if (to.x === from.x && to.y === from.y) return;
    [this.#view, this.#hasMoved] = [to, true];
    control.follow = control.view = undefined;
    this.#sendView(to);
  }

  /**
   * Scrolls by a distance in CSS pixels.
   * @param {number} right
   * @param {number} down
   */
  scrollBy(right, down) {
    const { decoder, canvas, state } = this.#viewer;
    if (state !== "open") return;
    if (this.#map) {
      const from = this.#currentPosition();
      const step = this.#streamPixelsPerCssPixel() / from.zoom;
      const to = { ...from, x: from.x + right * step, y: from.y + down * step };
      return this.#moveMap(heldOnMap(to, this.#room, decoder.worldSize, from));
    }
    const { x, y } = this.#currentView();
    const cssZoom = decoder.zoom * (canvas.getBoundingClientRect().width / canvas.width);
    if (!(cssZoom > 0)) return;
    const to = [x + this.#scrollRemainder[0] + right / cssZoom, y + this.#scrollRemainder[1] + down / cssZoom];
    this.#scrollRemainder = to.map((edge) => edge - Math.round(edge));
    this.scrollTo(to[0], to[1]);
  }

  /**
   * Zooms a map, so that the part of the world under `from` comes to lie under `to`. A view that follows goes on doing so.
   * @param {number} factor
   * @param {WindowPoint} [from] By default, the middle of the picture.
   */
  zoomBy(factor, from, to = from) {
    if (!this.#map || this.#viewer.state !== "open") return;
    const [old, least] = [this.#currentPosition(), this.#leastZoom()];
    const most = Math.min(Math.max(MAX_MAP_ZOOM, 4 * least), MAX_ZOOM / this.pixelRatio);
    const zoom = clamp(old.zoom * factor, Math.min(least, old.zoom), Math.max(most, old.zoom));
    if (this.followed) return this.#zoomWhileFollowing({ ...old, zoom });
    const [before, after] = [from, to].map((point) => this.#offsetFromMiddle(point));
    const keeping = (/** @type {number[]} */ offset) => ({
      x: old.x + before[0] / old.zoom - offset[0] / zoom,
      y: old.y + before[1] / old.zoom - offset[1] / zoom,
      zoom,
    });
    // Zooming in shows a part of what was shown, so it needs no correction, and the point stays exactly where it is.
    const allowed = zoom >= old.zoom ? keeping(before) : old;
    const { worldSize } = this.#viewer.decoder;
    const [x, y] = [clamp(allowed.x, 0, worldSize[0]), clamp(allowed.y, 0, worldSize[1])];
    this.#moveMap(heldOnMap(keeping(after), this.#room, worldSize, zoom < old.zoom ? undefined : { x, y, zoom }));
  }

  /**
   * Centres the view on a rectangle of the world, unless that is in sight already.
   * @param {number[]} rect
   * @param {number[]} zooms The least and the greatest zoom at which it shows. A map zooms to within them.
   */
  reveal([x, y, width, height], [least, most]) {
    const [view, middle] = [this.#currentView(), middleOf({ x, y, width, height })];
    /** @type {(start: number, size: number, viewStart: number, viewSize: number) => boolean} */
    const shows = (start, size, viewStart, viewSize) =>
      Math.min(start + size, viewStart + viewSize) - Math.max(start, viewStart) >= Math.min(size, viewSize);
    const isInSight = shows(x, width, view.x, view.width) && shows(y, height, view.y, view.height);
    const zoom = this.navigation === "map" && this.#map && this.#currentPosition().zoom;
    if (zoom && (zoom < least || zoom > most)) {
      // The margin keeps the zoom in the range after the view has been rounded to whole pixels.
      const position = { ...middle, zoom: clamp(zoom, 1.02 * least, most / 1.02) };
      this.#moveMap(heldOnMap(position, this.#room, this.#viewer.decoder.worldSize));
    } else if (!isInSight) {
      this.scrollTo(middle.x - view.width / 2, middle.y - view.height / 2);
    }
  }

  /** @param {boolean} fillsRoom */
  #measure(fillsRoom) {
    const { address, control } = this.#viewer;
    const scale = scaleOf(address);
    const isDrawnHere = ["", "auto", "vector"].includes(address.codec.split(",")[0]);
    const countsCssPixels = !address.fit && (fillsRoom || control.zoom || (!scale && this.#hasMarkers));
    this.pixelRatio = isDrawnHere && countsCssPixels ? Math.max(1, devicePixelRatio) : 1;
    this.#room = scale && "fit" in scale ? scale.fit : this.#layout.pictureRoom(this.pixelRatio);
    this.#layout.fills = !scale && !control.zoom && !fillsRoom;
  }

  /** @returns {Scale} */
  #scale() {
    const { address, control } = this.#viewer;
    const view = control.view ?? this.#view;
    if (control.zoom) return { zoom: control.zoom };
    if (this.#map && view) return { zoom: clamp(fittingZoom(view, this.#room), MIN_ZOOM, MAX_ZOOM) };
    return scaleOf(address) ?? { fit: this.#room };
  }

  #request() {
    return JSON.stringify([this.#scale(), this.#view]);
  }

  /** The decoder and the server change their scale together, since the server maps the pointer's pixels by its own. */
  #configureDecoder() {
    const { address, control, decoder } = this.#viewer;
    const room = address.fit ? this.#room : this.#layout.pictureRoom(1);
    // A new view comes a moment after it was asked for, so a map takes its zoom from the view of each frame.
    const isSettled = control.view || decoder.view.width === this.#view?.width;
    const fitsRoom = control.zoom ? !isSettled : this.#map || !scaleOf(address);
    this.#viewer.setScale(this.#scale(), this.pixelRatio, fitsRoom ? room : undefined);
  }

  /**
   * @param {Rect | undefined} view
   * @param {boolean} isGesture
   */
  #sendScale(view, isGesture) {
    this.#sent = this.#request();
    this.#viewer.send(outgoing.scale(this.#scale(), view, isGesture), `scale ${isGesture} ${!view}`);
    this.#configureDecoder();
  }

  /** @param {Rect} view It ends the place that the server set, but not the zoom. */
  #sendView(view) {
    this.#sent = this.#request();
    this.#viewer.send(outgoing.view(view), "view");
  }

  /** @param {MapPosition} position */
  #moveMap(position) {
    const { control } = this.#viewer;
    const wasSteered = this.#isSteered();
    [this.#map, this.#view, this.#hasMoved] = [position, mapView(position, this.#room), true];
    control.follow = control.view = undefined;
    if (this.navigation !== "map") return this.#sendView(this.#view);
    control.zoom = undefined;
    if (wasSteered || this.#request() !== this.#sent) this.#sendScale(this.#view, true);
  }

  /** @param {MapPosition} position */
  #zoomWhileFollowing(position) {
    const { control } = this.#viewer;
    [this.#map, this.#view] = [position, mapView(position, this.#room)];
    // Only a gesture ends the zoom that the server set, but a gesture with a view would end the following too.
    if (control.zoom) {
      control.zoom = undefined;
      this.#sendScale(undefined, true);
    }
    this.#sendScale(this.#view, false);
  }

  /** Whether the server decides where the view is. */
  #isSteered() {
    return Boolean(this.followed || this.#viewer.control.view);
  }

  #currentView() {
    return (!this.#isSteered() && this.#view) || this.#viewer.decoder.view;
  }

  /** @returns {MapPosition} */
  #currentPosition() {
    const { control, decoder } = this.#viewer;
    const zoom = this.#map && !control.view ? this.#map.zoom : fittingZoom(decoder.view, this.#room);
    return this.#map && !this.#isSteered() ? this.#map : { ...middleOf(decoder.view), zoom };
  }

  /** A map starts with the view that any other world would have, widened to fill the room, or cropped if it is only a corner. */
  #firstMapPosition() {
    const { address, decoder } = this.#viewer;
    const [view, scale] = [this.#view ?? addressedView(address, decoder.worldSize), scaleOf(address)];
    const isCorner = !address.view && (view.width < decoder.worldSize[0] || view.height < decoder.worldSize[1]);
    const given = scale && "zoom" in scale ? scale.zoom : undefined;
    if (!given && !isCorner) {
      return heldOnMap({ ...middleOf(view), zoom: fittingZoom(view, this.#room) }, this.#room, decoder.worldSize);
    }
    const zoom = given ?? (this.followed ? 1 : Math.max(this.#room[0] / view.width, this.#room[1] / view.height));
    const [width, height] = this.#room.map((side) => side / zoom);
    return heldOnMap({ ...middleOf({ ...view, width, height }), zoom }, this.#room, decoder.worldSize);
  }

  /** The zoom at which a map shows the whole world. */
  #leastZoom() {
    const [width, height] = this.#viewer.decoder.worldSize;
    return clamp(fittingZoom({ width, height }, this.#room), MIN_ZOOM, MAX_ZOOM / this.pixelRatio);
  }

  #streamPixelsPerCssPixel() {
    const { canvas } = this.#viewer;
    return canvas.width / canvas.getBoundingClientRect().width / this.pixelRatio || 1;
  }

  /** @param {WindowPoint} [point] */
  #offsetFromMiddle(point) {
    if (!point) return [0, 0];
    const middle = middleOf(this.#viewer.canvas.getBoundingClientRect());
    return [point.clientX - middle.x, point.clientY - middle.y].map((side) => side * this.#streamPixelsPerCssPixel());
  }
}
