import { element } from "./dom.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(subject: number | undefined) => void} draw The subject is the number in "#view/number".
 */
/** @typedef {{id: string, title: string, create: () => View}} Tab */

/** Shows one view at a time. The address names it, so that links and the back button work. */
export class Tabs {
    /** @param {Tab[]} tabs */
    constructor(tabs) {
        this.tabs = tabs;
        /** @type {Map<Tab, {view: View, subject?: number, stale: boolean}>} */
        this.opened = new Map();
        this.links = tabs.map((tab, at) =>
            element("a", { href: `#${tab.id}`, title: `Key ${at + 1}` }, tab.title),
        );
        this.bar = element("nav", { "aria-label": "Views" }, ...this.links);
        this.body = element("main");
        addEventListener("hashchange", () => this.show());
        addEventListener("keydown", (event) => this.press(event));
        addEventListener("themechange", () => this.redraw());
    }

    /** Draws the visible view now, and each other when it is next shown. */
    redraw() {
        for (const state of this.opened.values()) state.stale = true;
        this.show();
    }

    show() {
        const [id, number] = location.hash.slice(1).split("/");
        const tab = this.tabs.find((one) => one.id === id) ?? this.tabs[0];
        const subject = /^\d+$/.test(number) ? Number(number) : undefined;
        const state = this.opened.get(tab) ?? { view: tab.create(), subject, stale: true };
        this.opened.set(tab, state);
        this.links.forEach((link, at) => link.setAttribute("aria-current", `${this.tabs[at] === tab}`));
        document.getElementById("tooltip")?.remove();
        if (this.body.firstChild !== state.view.element) {
            this.body.replaceChildren(state.view.element);
            this.body.scrollTop = 0;
        }
        if (state.stale || state.subject !== subject) state.view.draw(subject);
        Object.assign(state, { subject, stale: false });
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const typing =
            event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select");
        if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
        if (/^[1-9]$/.test(event.key)) this.links[Number(event.key) - 1]?.click();
        const search = this.body.querySelector("input[type=search]");
        if (event.key === "/" && search instanceof HTMLInputElement) {
            event.preventDefault();
            search.select();
            search.focus();
        }
    }
}
