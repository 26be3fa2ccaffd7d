import { addTooltip, checkbox, element, note, searchBox, toolbar } from "./dom.js";
import { fitLabel, formatShare } from "./format.js";
import { Branch } from "./tree.js";

/**
 * @typedef {object} FlameSource
 * @property {import("./tree.js").Tree} tree
 * @property {import("./format.js").Names} names
 * @property {() => Float64Array[]} measures
 * @property {(branch: Branch) => string} style The declarations that colour a frame.
 * @property {(branch: Branch) => string[]} describe
 * @property {(name: number) => Node[]} [links]
 */

const ROW_HEIGHT = 19;
const FRAME_LETTER_WIDTH = 7;
const NARROWEST_SHARE = 1 / 700;
const MOST_FRAMES = 12000;

/** A flame graph with its root at the top and the widest frames at the left. */
export class FlameGraph {
    /**
     * @param {FlameSource} source
     * @param {Node[]} controls
     */
    constructor(source, ...controls) {
        this.source = source;
        this.options = { inlined: true, inverted: false };
        this.search = "";
        /** @type {number | undefined} */
        this.focus = undefined;
        this.zoom = Branch.root({ tree: source.tree, measures: source.measures(), ...this.options });
        this.cursor = this.zoom;
        /** @type {Map<Branch, HTMLElement>} */
        this.frames = new Map();
        /** @type {WeakMap<EventTarget, Branch>} */
        this.branches = new WeakMap();

        this.area = element("div", {
            class: "flame",
            tabindex: 0,
            role: "application",
            "aria-label": "Flame graph. Arrow keys move, Enter zooms, Escape zooms out.",
            click: (event) => this.zoomTo(this.branches.get(event.target)),
            keydown: (event) => this.press(event),
        });
        addTooltip(this.area, ({ target }) => {
            const branch = target && this.branches.get(target);
            return branch ? this.lines(branch) : undefined;
        });
        this.status = element("p", { class: "status", "aria-live": "polite" });
        this.matched = element("span", { class: "matched", "aria-live": "polite" });
        this.reset = element("button", { click: () => this.zoomTo(this.zoom.path()[0]) }, "Reset zoom");
        this.cut = note("Deeper frames are left out here: zoom in to see them.");
        /** @param {"inlined" | "inverted"} option */
        const setter = (option) => (/** @type {boolean} */ on) => {
            this.options[option] = on;
            this.draw(this.focus);
        };
        const search = searchBox("Search", (text) => {
            this.search = text;
            this.highlight();
        });
        const bar = toolbar(
            search,
            this.matched,
            checkbox("Inverted", false, setter("inverted")),
            source.tree.hasInlined && checkbox("Inlined functions", true, setter("inlined")),
            this.reset,
            ...controls,
        );
        this.element = element(
            "div",
            {},
            element("div", { class: "pinned" }, bar, this.status),
            this.area,
            this.cut,
        );
    }

    /**
     * Reads the costs again, and stays zoomed as far as the same path still exists.
     * @param {number} [focus]
     */
    draw(focus) {
        const same = focus === this.focus && this.zoom.reading.inverted === this.options.inverted;
        this.focus = focus;
        const { tree, measures } = this.source;
        let zoom = Branch.root({ tree, measures: measures(), ...this.options }, focus);
        for (const { name } of same ? this.zoom.path().slice(1) : []) {
            zoom = zoom.children.find((child) => child.name === name && child.totals[0] > 0) ?? zoom;
        }
        this.zoomTo(zoom);
    }

    /** @param {Branch | undefined} zoom */
    zoomTo(zoom) {
        if (!zoom) return;
        this.zoom = zoom;
        this.frames.clear();
        const frames = document.createDocumentFragment();
        for (const branch of zoom.path().slice(0, -1)) frames.append(this.frame(branch, 0, 1, "above"));
        const queue = [{ branch: zoom, left: 0, width: 1 }];
        let depth = 0;
        for (const { branch, left, width } of queue) {
            if (branch.depth > depth && this.frames.size > MOST_FRAMES) break;
            depth = branch.depth;
            frames.append(this.frame(branch, left, width, branch.onlyInlined ? "inlined" : ""));
            let next = left;
            for (const child of branch.children) {
                const share = child.totals[0] / zoom.totals[0];
                if (!(share >= NARROWEST_SHARE)) break;
                queue.push({ branch: child, left: next, width: share });
                next += share;
            }
        }
        this.cut.hidden = queue[queue.length - 1].branch.depth === depth;
        this.area.style.height = `${(depth + 1) * ROW_HEIGHT}px`;
        this.area.replaceChildren(frames);
        this.reset.disabled = !zoom.parent;
        this.highlight();
        this.point(zoom);
    }

    /**
     * @param {Branch} branch
     * @param {number} left
     * @param {number} width
     * @param {string} kind
     */
    frame(branch, left, width, kind) {
        const place = `left:${100 * left}%;width:${100 * width}%;top:${branch.depth * ROW_HEIGHT}px`;
        const letters = (width * innerWidth) / FRAME_LETTER_WIDTH - 1;
        const label = letters > 2.5 && fitLabel(this.source.names.label[branch.name], letters);
        const frame = element("div", { class: kind, style: `${place};${this.source.style(branch)}` }, label);
        this.frames.set(branch, frame);
        this.branches.set(frame, branch);
        return frame;
    }

    highlight() {
        const { names, tree } = this.source;
        const { measures, inlined } = this.zoom.reading;
        const hits = this.search ? names.full.map((name) => name.toLowerCase().includes(this.search)) : [];
        for (const [branch, frame] of this.frames)
            frame.classList.toggle("hit", branch.name > 0 && !!hits[branch.name]);
        this.area.classList.toggle("searching", this.search !== "");
        this.matched.textContent = "";
        if (!this.search) return;
        const nodes = tree.outermost(
            (node) => hits[tree.name[node]] && (inlined || tree.real[node] === node),
        );
        const cost = nodes.reduce((sum, node) => sum + tree.total(measures[0], node), 0);
        this.matched.textContent = `${formatShare(cost, tree.total(measures[0], 0))} of all matches`;
    }

    /** @param {Branch} branch */
    lines(branch) {
        const name = this.source.names.full[branch.name];
        return [branch.onlyInlined ? `${name} (inlined)` : name, ...this.source.describe(branch)];
    }

    /** @param {Branch} branch */
    point(branch) {
        this.frames.get(this.cursor)?.classList.remove("cursor");
        this.frames.get(branch)?.classList.add("cursor");
        this.cursor = branch;
        const name = element("b", {}, this.source.names.label[branch.name]);
        const links = (branch.name > 0 && this.source.links?.(branch.name)) || [];
        this.status.replaceChildren(
            name,
            element("span", {}, this.source.describe(branch).join(" · ")),
            ...links,
        );
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const { cursor } = this;
        const row = [...this.frames.keys()].filter((branch) => branch.depth === cursor.depth);
        /** @type {Record<string, Branch | undefined>} */
        const moves = {
            ArrowUp: cursor.parent,
            ArrowDown: cursor.children.find((child) => this.frames.has(child)),
            ArrowLeft: row[row.indexOf(cursor) - 1],
            ArrowRight: row[row.indexOf(cursor) + 1],
        };
        if (event.key === "Enter") this.zoomTo(cursor);
        else if (event.key === "Escape") this.zoomTo(cursor.path()[0]);
        else if (event.key in moves) this.point(moves[event.key] ?? cursor);
        else return;
        event.preventDefault();
        this.frames.get(this.cursor)?.scrollIntoView({ block: "nearest" });
    }
}
