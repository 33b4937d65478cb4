// Pan and zoom.

/** @import {Box, Place} from "./dom.js" */

/** A pointer that moves further than this, in pixels, is dragging and not clicking. */
const CLICK_SLOP = 4;
const MARGIN = 1.08;
const CLOSEST = 1e-4;
const FARTHEST = 4;

export class Camera {
  /** @type {(place: Place) => void} */
  onClick = () => {};
  onMove = () => {};
  /** @type {Place} */
  #centre = [0, 0];
  /** The picture's units in one pixel. */
  pixel = 1;
  #stage;
  #board;
  /** @type {{x: number, y: number, centre: Place, moved: boolean} | undefined} */
  #drag;

  /**
   * @param {SVGSVGElement} stage
   * @param {Box} board
   */
  constructor(stage, board) {
    this.#stage = stage;
    this.#board = board;
    stage.addEventListener("wheel", (event) => this.#zoom(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#drag = { x: event.clientX, y: event.clientY, centre: this.#centre, moved: false };
    });
    window.addEventListener("pointermove", (event) => this.#pan(event));
    window.addEventListener("pointerup", (event) => {
      if (this.#drag?.moved === false) this.onClick(this.#placeOf(event));
      this.#drag = undefined;
    });
    window.addEventListener("resize", () => this.#look(this.#centre, this.pixel));
    this.fit();
  }

  get isDragging() {
    return this.#drag?.moved === true;
  }

  /** @returns {Box} What is in sight. */
  get view() {
    const [width, height] = [this.#stage.clientWidth * this.pixel, this.#stage.clientHeight * this.pixel];
    return { x: this.#centre[0] - width / 2, y: this.#centre[1] - height / 2, width, height };
  }

  /** @param {Box} box */
  fit(box = this.#board) {
    this.#look([box.x + box.width / 2, box.y + box.height / 2], this.#pixelFor(box));
  }

  /** @param {Place} place */
  closeIn(place) {
    this.#look(place, this.#pixelFor(this.#board) / 6);
  }

  /** @param {Box} box */
  #pixelFor(box) {
    return MARGIN * Math.max(box.width / this.#stage.clientWidth, box.height / this.#stage.clientHeight);
  }

  /**
   * @param {MouseEvent} event
   * @returns {Place}
   */
  #placeOf(event) {
    const [frame, view] = [this.#stage.getBoundingClientRect(), this.view];
    return [view.x + (event.clientX - frame.left) * this.pixel, view.y + (event.clientY - frame.top) * this.pixel];
  }

  /** @param {PointerEvent} event */
  #pan(event) {
    const drag = this.#drag;
    if (!drag) return;
    const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
    drag.moved ||= Math.hypot(across, down) > CLICK_SLOP;
    if (drag.moved) this.#look([drag.centre[0] - across * this.pixel, drag.centre[1] - down * this.pixel], this.pixel);
  }

  /**
   * Keeps the place under the pointer where it is.
   * @param {WheelEvent} event
   */
  #zoom(event) {
    event.preventDefault();
    const whole = this.#pixelFor(this.#board);
    const wanted = this.pixel * 2 ** (event.deltaY / 400);
    const pixel = Math.min(Math.max(wanted, whole * CLOSEST), whole * FARTHEST);
    const [x, y] = this.#placeOf(event);
    const share = pixel / this.pixel;
    this.#look([x + (this.#centre[0] - x) * share, y + (this.#centre[1] - y) * share], pixel);
  }

  /**
   * @param {Place} centre
   * @param {number} pixel
   */
  #look(centre, pixel) {
    this.#centre = centre;
    this.pixel = pixel;
    const { x, y, width, height } = this.view;
    this.#stage.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
    this.onMove();
  }
}
