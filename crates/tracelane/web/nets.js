// The list of nets, and the one that is lit.

import { find, hint, html, svg } from "./dom.js";

/** @import {Camera} from "./camera.js" */
/** @typedef {{id: number, name: string, length: string, vias: number, unrouted: number}} Net */

/** A longer list is slow to build and of no use; searching shortens it. */
const MOST_LISTED = 200;

const board = find("board", SVGGElement);
const highlight = find("highlight", SVGGElement);
const search = find("search", HTMLInputElement);

/** @param {Net} net */
function figures(net) {
  const open = net.unrouted > 0 ? `, ${net.unrouted} open` : "";
  return `${net.length}, ${net.vias} ${net.vias === 1 ? "via" : "vias"}${open}`;
}

export class Nets {
  /** @type {Map<number, Net>} */
  #nets = new Map();
  /** @type {Net | undefined} */
  #chosen;
  /** @type {Net | undefined} */
  #hovered;
  #camera;

  /** @param {Camera} camera */
  constructor(camera) {
    this.#camera = camera;
    search.addEventListener("input", () => this.#list());
    search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#zoomTo(this.#matches()[0]);
    });
    board.addEventListener("pointerover", (event) => {
      const id = event.target instanceof Element ? event.target.closest("[data-net]")?.getAttribute("data-net") : null;
      this.#hover(id ? this.#nets.get(Number(id)) : undefined);
    });
    board.addEventListener("pointerleave", () => this.#hover(undefined));
  }

  /** @param {Net[]} nets */
  show(nets) {
    this.#nets = new Map(nets.map((net) => [net.id, net]));
    this.#chosen = undefined;
    this.#hovered = undefined;
    this.#list();
    this.light();
  }

  /** Keeps the net under the pointer lit, or none. */
  chooseHovered() {
    this.#chosen = this.#hovered;
    this.#list();
    this.light();
  }

  /** Draws the lit net again, over the board, on the layers that are shown. */
  light() {
    const net = this.#hovered ?? this.#chosen;
    const parts = net ? [...board.querySelectorAll(`g:not([display]) > [data-net="${net.id}"]`)] : [];
    const copies = parts.map((part) => {
      const colour = net === this.#chosen ? (part.parentElement?.getAttribute("fill") ?? "") : "#fff";
      return svg("g", { fill: colour, stroke: colour }, part.cloneNode(true));
    });
    highlight.replaceChildren(...copies);
    board.classList.toggle("dimmed", this.#chosen !== undefined);
    hint(net ? `${net.name}: ${figures(net)}` : "");
  }

  /** @param {Net | undefined} net */
  #hover(net) {
    if (net === this.#hovered || this.#camera.isDragging) return;
    this.#hovered = net;
    this.light();
  }

  /** @param {Net | undefined} net */
  #zoomTo(net) {
    this.#chosen = net;
    this.#list();
    this.light();
    const box = highlight.getBBox();
    if (box.width > 0) this.#camera.fit(box);
  }

  /** The nets that fit the search, an exact match first. */
  #matches() {
    const wanted = search.value.trim().toLowerCase();
    const found = [...this.#nets.values()].filter((net) => net.name.toLowerCase().includes(wanted));
    return found.sort((a, b) => Number(b.name.toLowerCase() === wanted) - Number(a.name.toLowerCase() === wanted));
  }

  #list() {
    const matches = this.#matches();
    const items = matches.slice(0, MOST_LISTED).map((net) => {
      const button = html("button", html("span", net.name), html("small", figures(net)));
      button.ariaPressed = String(net === this.#chosen);
      button.addEventListener("click", () => this.#zoomTo(net === this.#chosen ? undefined : net));
      return html("li", button);
    });
    if (matches.length > MOST_LISTED) items.push(html("li", html("small", `and ${matches.length - MOST_LISTED} more`)));
    find("nets", HTMLElement).replaceChildren(...items);
  }
}
