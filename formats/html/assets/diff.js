// The page of prof diff.
import { card, checkbox, choice, element, factList, note, searchBox, toolbar, warning } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { counted, formatPeriod, nameMatches } from "./format.js";
import { start } from "./payload.js";
import { SortedTable } from "./table.js";
import { Tabs } from "./tabs.js";
import { Tree } from "./tree.js";

/** @typedef {{samples: number, period: number}} Cost */
/** @typedef {{before: Cost, after: Cost, percent: number | null, noise: boolean}} Change */
/** @typedef {{name: number, self: Change, total: Change}} Entry */
/** @typedef {import("./format.js").SampledEvent & {whole: Change, functions: Entry[]}} Comparison */
/**
 * @typedef {object} DiffTables
 * @property {import("./dom.js").Recording} before
 * @property {import("./dom.js").Recording} after With the warnings about both.
 * @property {boolean} totals
 * @property {import("./format.js").Names} names
 * @property {Comparison[]} events
 */

class Diff {
    /**
     * @param {DiffTables} tables
     * @param {import("./payload.js").Reader} columns
     */
    constructor(tables, columns) {
        this.tables = tables;
        const tree = (this.tree = new Tree(columns));
        const readSide = () => {
            const column = columns.column();
            const [samples, periods] = [new Float64Array(tree.size + 1), new Float64Array(tree.size + 1)];
            for (const node of tree.sampled)
                [samples[node + 1], periods[node + 1]] = [column.number(), column.number()];
            return [tree.accumulate(samples), tree.accumulate(periods)];
        };
        /** For each event: samples and period before, then after. */
        this.sums = tables.events.map(() => [...readSide(), ...readSide()]);
        this.chosen = 0;
    }

    get event() {
        return this.tables.events[this.chosen];
    }

    /**
     * By the same test as the table's: three standard errors, with counts of samples taken as Poisson.
     * @param {import("./tree.js").Branch} branch
     * @returns {Change}
     */
    changeOf({ totals }) {
        const [before, after] = [1, 3].map((at) => ({ samples: totals[at], period: totals[at + 1] }));
        const variance = (/** @type {Cost} */ cost) =>
            this.event.exact ? 0 : cost.period ** 2 / cost.samples || 0;
        const difference = after.period - before.period;
        const noise = Math.abs(difference) <= 3 * Math.sqrt(variance(before) + variance(after));
        return {
            before,
            after,
            noise,
            percent: before.period > 0 ? (100 * difference) / before.period : null,
        };
    }

    /** @param {Change} change */
    describe(change) {
        const [before, after] = [change.before, change.after].map(
            (cost) => `${formatPeriod(cost.period, this.event.unit)} (${counted(cost.samples, "sample")})`,
        );
        return `${before} → ${after}: ${percentText(change)}${change.noise ? ", within noise" : ""}`;
    }
}

/** @param {Change} change */
function differenceOf(change) {
    return change.after.period - change.before.period;
}

/** @param {Change} change */
function percentText(change) {
    if (change.percent === null) return change.after.period > 0 ? "new" : "";
    return `${change.percent > 0 ? "+" : ""}${change.percent.toFixed(1)}%`;
}

/**
 * @param {Change} change
 * @param {string} text
 */
function changeText(change, text) {
    return element(
        "span",
        { class: change.noise ? "muted" : differenceOf(change) > 0 ? "worse" : "better" },
        text,
    );
}

/** @param {Diff} diff */
function changesView(diff) {
    const { names, after, totals } = diff.tables;
    const options = { text: "", inclusive: totals, noise: true };
    const of = (/** @type {Entry} */ entry) => (options.inclusive ? entry.total : entry.self);
    const amount = (/** @type {number} */ period) => formatPeriod(period, diff.event.unit);
    const signed = (/** @type {Change} */ change) =>
        `${differenceOf(change) > 0 ? "+" : ""}${amount(differenceOf(change))}`;
    const name = (/** @type {Entry} */ entry) =>
        element("span", { class: "name", title: names.full[entry.name] }, names.label[entry.name]);
    /** @type {import("./table.js").Column<Entry>[]} */
    const columns = [
        {
            title: "Before",
            kind: "number",
            key: (row) => of(row).before.period,
            cell: (row) => amount(of(row).before.period),
        },
        {
            title: "After",
            kind: "number",
            key: (row) => of(row).after.period,
            cell: (row) => amount(of(row).after.period),
        },
        {
            title: "Difference",
            hint: "Sorts by size, whatever the sign",
            kind: "number",
            key: (row) => Math.abs(differenceOf(of(row))),
            cell: (row) => changeText(of(row), signed(of(row))),
        },
        {
            title: "Change",
            kind: "number",
            key: (row) => of(row).percent ?? Infinity,
            cell: (row) => changeText(of(row), percentText(of(row))),
        },
        {
            title: "Noise",
            hint: "Less than three standard errors of the sampling",
            kind: "text",
            key: (row) => Number(of(row).noise),
            cell: (row) => (of(row).noise ? "within noise" : ""),
        },
        { title: "Function", kind: "name", key: (row) => names.label[row.name], cell: name },
        {
            title: "Binary",
            kind: "text",
            key: (row) => names.module[row.name],
            cell: (row) => names.module[row.name],
        },
    ];
    const table = new SortedTable(columns, { sortBy: 2 });
    const whole = element("h2");
    const draw = () => {
        whole.replaceChildren(
            `${diff.event.name}: `,
            changeText(diff.event.whole, diff.describe(diff.event.whole)),
        );
        const wanted = (/** @type {Entry} */ entry) =>
            of(entry).before.samples + of(entry).after.samples > 0 &&
            (options.noise || !of(entry).noise) &&
            nameMatches(names, entry.name, options.text);
        table.show(diff.event.functions.filter(wanted));
    };
    /** @param {Partial<typeof options>} change */
    const set = (change) => {
        Object.assign(options, change);
        draw();
    };
    const bar = toolbar(
        searchBox("Filter", (text) => set({ text })),
        checkbox("Include callees", totals, (inclusive) => set({ inclusive })),
        checkbox("Changes within noise", true, (noise) => set({ noise })),
    );
    return { element: card("", whole, ...after.warnings.map(warning), bar, table.element), draw };
}

/** @param {Diff} diff */
function differentialFlameView(diff) {
    let widthChoice = 0;
    const measures = () => {
        const sums = diff.sums[diff.chosen];
        const [, before, , after] = sums;
        return [[before.map((sum, at) => sum + after[at]), after, before][widthChoice], ...sums];
    };
    /** @param {import("./tree.js").Branch} branch */
    const style = (branch) => {
        const change = diff.changeOf(branch);
        const strength = Math.abs(differenceOf(change)) / Math.max(change.before.period, change.after.period);
        const hue = differenceOf(change) > 0 ? 4 : 212;
        return change.noise ? "--saturation:0%" : `--hue:${hue};--shade:${(8 - 16 * strength).toFixed(0)}%`;
    };
    const widths = choice("Width", ["before + after", "after", "before"], 0, (chosen) => {
        widthChoice = chosen;
        flame.draw();
    });
    const describe = (/** @type {import("./tree.js").Branch} */ branch) => [
        diff.describe(diff.changeOf(branch)),
    ];
    const legend = note("Red: costlier, with callees. Blue: cheaper. Grey: within noise.");
    const source = { tree: diff.tree, names: diff.tables.names, measures, style, describe };
    const flame = new FlameGraph(source, widths, legend);
    return { element: card("", flame.element), draw: () => flame.draw() };
}

start((/** @type {DiffTables} */ tables, columns, app) => {
    const diff = new Diff(tables, columns);
    const recordings = element(
        "div",
        { class: "halves" },
        card("Before", factList(tables.before)),
        card("After", factList(tables.after)),
    );
    const tabs = new Tabs([
        { id: "changes", title: "Changes", create: () => changesView(diff) },
        { id: "flame", title: "Differential flame graph", create: () => differentialFlameView(diff) },
        { id: "recordings", title: "Recordings", create: () => ({ element: recordings, draw() {} }) },
    ]);
    const events = choice(
        "Event",
        tables.events.map(({ name }) => name),
        0,
        (chosen) => {
            diff.chosen = chosen;
            tabs.redraw();
        },
    );
    app.append(
        tabs.bar,
        tables.events.length > 1 ? element("div", { class: "filter-bar" }, events) : "",
        tabs.body,
    );
    tabs.show();
});
