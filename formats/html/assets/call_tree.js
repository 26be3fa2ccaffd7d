import { card, checkbox, choice, element, note, toolbar } from "./dom.js";
import { counted, formatCount } from "./format.js";
import { shareBar } from "./table.js";
import { Branch } from "./tree.js";

const ROWS_AT_ONCE = 100;
const MOST_OPENED_LEVELS = 60;
const INDENT = 12;

/** An outline of calls, which opens along the hottest path. */
export class CallTreeView {
    /** @param {import("./selection.js").Report} report */
    constructor(report) {
        this.report = report;
        this.options = { inlined: true, inverted: false };
        /** @type {number | undefined} */
        this.focus = undefined;
        /** @type {WeakMap<Element, Branch>} */
        this.branches = new WeakMap();
        this.body = element("tbody", { keydown: (event) => this.press(event) });
        this.whole = element("a", { href: "#tree" }, "Show all functions");
        /** @param {Partial<CallTreeView["options"]>} change */
        const set = (change) => {
            Object.assign(this.options, change);
            this.draw(this.focus);
        };
        const bar = toolbar(
            choice("From", ["callers down", "callees up"], 0, (side) => set({ inverted: side === 1 })),
            report.tree.hasInlined && checkbox("Inlined functions", true, (inlined) => set({ inlined })),
            this.whole,
            note("Arrow keys move, open and close; * opens the hottest path; Enter shows callers."),
        );
        const titles = { Total: "share", Samples: "number", Self: "share", Function: "name", Binary: "text" };
        const head = Object.entries(titles).map(([title, kind]) => element("th", { class: kind }, title));
        const table = element(
            "table",
            { class: "rows outline", role: "treegrid" },
            element("thead", {}, element("tr", {}, ...head)),
            this.body,
        );
        this.element = card("", bar, element("div", { class: "scroll" }, table));
    }

    /** @param {number | undefined} subject */
    draw(subject) {
        const { tree, periods, counts } = this.report;
        this.focus = this.report.knownName(subject);
        this.whole.hidden = !this.focus;
        const root = this.row(
            Branch.root({ tree, measures: [periods, counts], ...this.options }, this.focus),
        );
        root.tabIndex = 0;
        this.body.replaceChildren(root);
        if (this.options.inverted && !this.focus) this.open(root);
        else this.openHottest(root);
    }

    /** @param {Branch} branch */
    row(branch) {
        const { names, whole } = this.report;
        const { inverted } = this.options;
        const self = !inverted ? branch.rest(0) : branch.depth === 1 && !this.focus ? branch.totals[0] : 0;
        const label = element(
            "td",
            {
                class: "name",
                style: `padding-left:${8 + INDENT * branch.depth}px`,
                title: names.full[branch.name],
            },
            element(
                "span",
                { class: branch.onlyInlined ? "name inlined" : "name" },
                names.label[branch.name],
            ),
            branch.name > 0 && element("a", { href: `#callers/${branch.name}`, tabindex: -1 }, "callers"),
        );
        const row = element(
            "tr",
            {
                tabindex: -1,
                "aria-level": branch.depth + 1,
                "aria-expanded": branch.children.length > 0 && "false",
            },
            element("td", { class: "share" }, shareBar(branch.totals[0], whole)),
            element("td", { class: "number" }, formatCount(branch.totals[1])),
            element("td", { class: "share" }, shareBar(self, whole)),
            label,
            element("td", { class: "text" }, names.module[branch.name]),
        );
        row.addEventListener("click", () => (row.ariaExpanded === "true" ? this.close(row) : this.open(row)));
        this.branches.set(row, branch);
        return row;
    }

    /** @param {Element} row */
    open(row) {
        const branch = this.branches.get(row);
        if (!branch || row.ariaExpanded !== "false") return;
        row.ariaExpanded = "true";
        row.after(...this.childRows(branch, 0));
    }

    /**
     * @param {Branch} branch
     * @param {number} first
     * @returns {HTMLElement[]}
     */
    childRows(branch, first) {
        const end = first + ROWS_AT_ONCE;
        const rows = branch.children.slice(first, end).map((child) => this.row(child));
        if (end >= branch.children.length) return rows;
        const text = `Show more (${counted(branch.children.length - end, "function")} left)`;
        const cell = element("td", { colspan: 5, class: "muted" }, text);
        const more = element("tr", { tabindex: -1, "aria-level": branch.depth + 2 }, cell);
        more.addEventListener("click", () => {
            const added = this.childRows(branch, end);
            more.replaceWith(...added);
            added[0].focus();
        });
        return [...rows, more];
    }

    /** @param {Element} row */
    close(row) {
        while (Number(row.nextElementSibling?.ariaLevel) > Number(row.ariaLevel))
            row.nextElementSibling?.remove();
        row.ariaExpanded = "false";
    }

    /**
     * Follows the costliest child for as long as it holds much of its parent.
     * @param {Element} start
     */
    openHottest(start) {
        /** @type {Element | null} */
        let row = start;
        for (let level = 0; row && level < MOST_OPENED_LEVELS; level++, row = row.nextElementSibling) {
            const branch = this.branches.get(row);
            this.open(row);
            if (!branch || !(branch.children[0]?.totals[0] >= branch.totals[0] / 4)) break;
        }
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const row = /** @type {HTMLElement} */ (event.target);
        const branch = this.branches.get(row);
        const parent = () => [...this.body.children].find((one) => this.branches.get(one) === branch?.parent);
        /** @type {Record<string, () => Element | null | void>} */
        const actions = {
            ArrowDown: () => row.nextElementSibling,
            ArrowUp: () => row.previousElementSibling,
            ArrowRight: () => (row.ariaExpanded === "true" ? row.nextElementSibling : this.open(row)),
            ArrowLeft: () => (row.ariaExpanded === "true" ? this.close(row) : parent()),
            Home: () => this.body.firstElementChild,
            End: () => this.body.lastElementChild,
            "*": () => this.openHottest(row),
            Enter: () => (row.querySelector("a") ?? row).click(),
        };
        if (!(event.key in actions)) return;
        event.preventDefault();
        const next = actions[event.key]();
        if (next instanceof HTMLElement) next.focus();
    }
}
