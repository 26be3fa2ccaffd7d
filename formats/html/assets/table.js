import { element } from "./dom.js";
import { formatCount, formatShare } from "./format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [hint]
 * @property {"number" | "share" | "name" | "text"} kind A name takes the width that the others leave.
 * @property {(row: Row) => number | string} key What it sorts by.
 * @property {(row: Row) => Node | string} cell
 */

/**
 * A percentage over a bar of that length.
 * @param {number} part
 * @param {number} whole
 */
export function shareBar(part, whole) {
    const style = `--share:${whole > 0 ? ((100 * part) / whole).toFixed(1) : 0}%`;
    return element("div", { class: "share-bar", style }, part > 0 && formatShare(part, whole));
}

/**
 * A table that sorts by the column whose title is pressed, and shows a page of rows at a time.
 * @template Row
 */
export class SortedTable {
    /**
     * @param {Column<Row>[]} columns
     * @param {{sortBy?: number, pageSize?: number}} options
     */
    constructor(columns, { sortBy = 0, pageSize = 200 } = {}) {
        this.columns = columns;
        this.pageSize = pageSize;
        this.sortBy = sortBy;
        this.falling = true;
        /** @type {Row[]} */
        this.rows = [];
        this.titles = columns.map((column, at) => {
            const button = element(
                "button",
                { title: column.hint, click: () => this.sort(at) },
                column.title,
            );
            return element("th", { class: column.kind, scope: "col" }, button);
        });
        this.body = element("tbody");
        this.more = element("button", { class: "more", click: () => this.addPage() });
        const head = element("thead", {}, element("tr", {}, ...this.titles));
        this.element = element(
            "div",
            { class: "scroll" },
            element("table", { class: "rows" }, head, this.body),
            this.more,
        );
    }

    /** @param {Row[]} rows */
    show(rows) {
        const { key } = this.columns[this.sortBy];
        const sign = this.falling ? -1 : 1;
        this.rows = rows
            .map((row) => ({ row, key: key(row) }))
            .sort((left, right) => (left.key < right.key ? -sign : left.key > right.key ? sign : 0))
            .map(({ row }) => row);
        const order = this.falling ? "descending" : "ascending";
        this.titles.forEach((title, at) =>
            title.setAttribute("aria-sort", at === this.sortBy ? order : "none"),
        );
        this.body.replaceChildren();
        this.addPage();
    }

    /** @param {number} column */
    sort(column) {
        const numeric = ["number", "share"].includes(this.columns[column].kind);
        this.falling = column === this.sortBy ? !this.falling : numeric;
        this.sortBy = column;
        this.show(this.rows);
    }

    addPage() {
        const shown = this.body.children.length;
        for (const row of this.rows.slice(shown, shown + this.pageSize)) {
            const cells = this.columns.map((column) =>
                element("td", { class: column.kind }, column.cell(row)),
            );
            this.body.append(element("tr", {}, ...cells));
        }
        const left = this.rows.length - this.body.children.length;
        this.more.hidden = left === 0;
        this.more.textContent = `Show more (${formatCount(left)} left)`;
    }
}
