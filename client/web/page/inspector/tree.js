// The inspector's tree of objects, and its search field. The server filters and pages, so the size of the world does
// not matter: the tree holds one page of the top level, and one of each parent that is open.

import { ignoreNotFound } from "./api.js";
import { createButton, createElement, element, formatCount, toast } from "./dom.js";

/** @import { Viewer } from "../viewer.js" */
/** @import { Api } from "./api.js" */
/** @import { ObjectPanel } from "./object.js" */
/**
 * @typedef {{ id: string, screen: string, look?: string, label?: string, children: number, visible: boolean,
 *   failed: boolean }} TreeNode
 * @typedef {{ total: number, offset: number, nodes: TreeNode[] }} TreePage
 * @typedef {{ offset: number, around?: string }} Branch Which page of a list is wanted.
 * @typedef {{ key: string, data: unknown, create: () => HTMLElement }} Row It is created again when `data` changes.
 */

const INTERVAL_MS = 1000;
const PAGE_SIZE = 100;
/** The key of the top level among the branches. No id is empty. */
const TOP = "";

export class Tree {
  #api;
  #objects;
  #list = element("tree");
  #search = element("find-id", HTMLInputElement);
  #refresh;
  /** @type {Map<string, Branch>} The top level and the open parents. */
  #branches = new Map();
  /** @type {Map<string, { element: HTMLElement, data: string }>} */
  #rows = new Map();
  /** @type {string | undefined} The row that the arrow keys move from. */
  #cursor;
  #mustScroll = false;
  #rowsCreated = 0;
  /** Incremented to discard the responses that are in flight. */
  #version = 0;

  /**
   * @param {Viewer} viewer
   * @param {Api} api
   * @param {ObjectPanel} objects
   */
  constructor(viewer, api, objects) {
    this.#api = api;
    this.#objects = objects;
    this.#refresh = api.poll(INTERVAL_MS, "control", () => this.#load());
    viewer.addEventListener("open", () => {
      this.#search.value = "";
      this.#render([]);
      this.#restart();
    });
    this.#search.addEventListener("input", () => this.#restart());
    element("find").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#chooseFirstMatch().catch(toast);
    });
    objects.addEventListener("change", () => this.#showSelection());
    this.#list.addEventListener("keydown", (event) => this.#handleKey(event));
  }

  #reload() {
    this.#version += 1;
    this.#refresh();
  }

  #restart() {
    this.#branches = new Map([[TOP, { offset: 0 }]]);
    this.#list.scrollTop = 0;
    this.#showSelection();
    this.#reload();
  }

  /** Opens the parents of the selected object, and turns to its page. */
  #showSelection() {
    const { id, ancestors } = this.#objects;
    this.#cursor = id ?? this.#cursor;
    this.#markRows();
    if (id === undefined || !ancestors || this.#search.value) return;
    const path = [TOP, ...ancestors, id];
    path.slice(1).forEach((child, level) => this.#branches.set(path[level], { offset: 0, around: child }));
    this.#mustScroll = true;
    this.#reload();
  }

  /** Chooses the object whose id is in the search field, or else the first that matches. */
  async #chooseFirstMatch() {
    const search = this.#search.value;
    if (!search) return;
    const isId = !/\/|^\.\.?$/.test(search);
    let found = isId ? await this.#api.get(["objects", search]).catch(ignoreNotFound) : undefined;
    if (!found && this.#api.allows("control")) [found] = (await this.#api.get(["tree"], { search, limit: 1 })).nodes;
    if (found) this.#objects.choose(found.id);
    else toast(`No object matches "${search}".`);
  }

  async #load() {
    // A tree that is out of sight is not kept up to date.
    if (this.#list.offsetParent === null) return;
    const version = this.#version;
    const rows = await this.#loadBranch(TOP, 0);
    if (version !== this.#version) return;
    this.#render(rows);
    if (this.#mustScroll) this.#scrollToCursor();
    this.#mustScroll = false;
  }

  /**
   * @param {string} parent
   * @param {number} depth
   * @returns {Promise<Row[]>}
   */
  async #loadBranch(parent, depth) {
    const [branch, search] = [this.#branches.get(parent), parent === TOP ? this.#search.value : ""];
    if (!branch) return [];
    const { offset, around = "" } = branch;
    /** @type {TreePage | undefined} */
    const page = await this.#api
      .get(["tree"], { parent, search, offset, around, limit: PAGE_SIZE })
      .catch(ignoreNotFound);
    if (!page) return [];
    Object.assign(branch, { offset: page.offset, around: undefined });

    const { nodes, total } = page;
    const isOpen = (/** @type {TreeNode} */ node) => !search && node.children > 0 && this.#branches.has(node.id);
    const subtrees = await Promise.all(nodes.map((node) => (isOpen(node) ? this.#loadBranch(node.id, depth + 1) : [])));
    const namesScreens = parent === TOP && nodes.some(({ screen }) => screen !== "main");
    const rows = nodes.flatMap((node, index) => [
      ...(namesScreens && node.screen !== nodes[index - 1]?.screen ? [labelRow("screen", node.screen)] : []),
      this.#objectRow(node, depth, search || node.children === 0 ? undefined : isOpen(node)),
      ...subtrees[index],
    ]);
    if (total > PAGE_SIZE) rows.unshift(this.#pagerRow(parent, depth, page));
    if (total === 0 && parent === TOP) rows.push(labelRow("empty", search ? "No object matches." : "There are none."));
    return rows;
  }

  /**
   * @param {TreeNode} node
   * @param {number} depth
   * @param {boolean | undefined} isOpen `undefined` if it cannot be opened.
   * @returns {Row}
   */
  #objectRow(node, depth, isOpen) {
    const { id, look, label, children, visible, failed } = node;
    const create = () => {
      const twisty = span("twisty", "");
      const description = look === "text" ? `“${label}”` : (label ?? look ?? "");
      const count = span("count", children > 0 ? formatCount(children) : "");
      const row = createElement("div", twisty, span("id", id), span("look", description), count);
      Object.assign(row, { id: `row-${++this.#rowsCreated}`, title: id });
      row.dataset.id = id;
      row.setAttribute("role", "treeitem");
      row.setAttribute("aria-level", String(depth + 1));
      if (isOpen !== undefined) row.setAttribute("aria-expanded", String(isOpen));
      row.style.setProperty("--depth", String(depth));
      row.classList.toggle("invisible", !visible);
      row.classList.toggle("failed", failed);
      row.addEventListener("click", ({ target }) =>
        target === twisty && isOpen !== undefined ? this.#setOpen(id, !isOpen) : this.#objects.choose(id),
      );
      return row;
    };
    return { key: `object/${id}`, data: [node, depth, isOpen], create };
  }

  /**
   * @param {string} parent
   * @param {number} depth
   * @param {TreePage} page
   * @returns {Row}
   */
  #pagerRow(parent, depth, { offset, total }) {
    const last = Math.floor((total - 1) / PAGE_SIZE) * PAGE_SIZE;
    /** @type {(text: string, name: string, to: number) => HTMLElement} */
    const button = (text, name, to) => {
      const turn = () => {
        this.#branches.set(parent, { offset: to });
        if (parent === TOP) this.#list.scrollTop = 0;
        this.#reload();
      };
      return Object.assign(createButton(text, turn), { title: name, ariaLabel: name, disabled: to === offset });
    };
    const range = `${formatCount(offset + 1)}–${formatCount(Math.min(offset + PAGE_SIZE, total))}`;
    const create = () => {
      const row = createElement(
        "div",
        button("«", "First page", 0),
        button("‹", "Previous page", Math.max(0, offset - PAGE_SIZE)),
        span("", `${range} of ${formatCount(total)}`),
        button("›", "Next page", Math.min(last, offset + PAGE_SIZE)),
        button("»", "Last page", last),
      );
      row.className = parent === TOP ? "pager top" : "pager";
      row.style.setProperty("--depth", String(depth));
      return row;
    };
    return { key: `pager/${parent}`, data: [offset, total, depth], create };
  }

  /**
   * @param {string} id
   * @param {boolean} isOpen
   */
  #setOpen(id, isOpen) {
    if (isOpen) this.#branches.set(id, { offset: 0 });
    else this.#branches.delete(id);
    this.#reload();
  }

  /**
   * Keeps the elements of the rows that have not changed, so that a click which spans a refresh is not lost.
   * @param {Row[]} rows
   */
  #render(rows) {
    const old = this.#rows;
    this.#rows = new Map();
    for (const row of rows) {
      const [data, kept] = [JSON.stringify(row.data), old.get(row.key)];
      this.#rows.set(row.key, kept?.data === data ? kept : { element: row.create(), data });
    }
    for (const [key, row] of old) if (this.#rows.get(key) !== row) row.element.remove();
    let next = this.#list.firstChild;
    for (const { element } of this.#rows.values()) {
      if (element === next) next = element.nextSibling;
      else this.#list.insertBefore(element, next);
    }
    this.#markRows();
  }

  #objectElements() {
    return [...this.#rows.values()].map(({ element }) => element).filter(({ dataset }) => dataset.id);
  }

  #markRows() {
    for (const row of this.#objectElements()) {
      const id = row.dataset.id ?? "";
      row.setAttribute("aria-selected", String(id === this.#objects.id));
      row.classList.toggle("draft", this.#objects.hasDraft(id));
      if (row.classList.toggle("cursor", id === this.#cursor)) this.#list.setAttribute("aria-activedescendant", row.id);
    }
  }

  #scrollToCursor() {
    this.#rows.get(`object/${this.#cursor}`)?.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const ids = this.#objectElements().map(({ dataset }) => dataset.id ?? "");
    const [at, { key }] = [ids.indexOf(this.#cursor ?? ""), event];
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: ids.length - 1 }[key];
    if (event.target !== this.#list) return;
    if (to !== undefined) this.#cursor = ids[Math.max(0, Math.min(to, ids.length - 1))];
    else if (at >= 0 && key === "Enter") this.#objects.choose(ids[at]);
    else if (at >= 0 && (key === "ArrowLeft" || key === "ArrowRight")) this.#setOpen(ids[at], key === "ArrowRight");
    else return;
    event.preventDefault();
    this.#markRows();
    this.#scrollToCursor();
  }
}

/** @type {(className: string, text: string) => HTMLElement} */
const span = (className, text) => Object.assign(createElement("span", text), { className });

/** @type {(className: string, text: string) => Row} */
const labelRow = (className, text) => ({
  key: `${className}/${text}`,
  data: text,
  create: () => Object.assign(createElement("div", span("", text)), { className }),
});
