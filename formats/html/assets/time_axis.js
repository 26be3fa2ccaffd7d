// What the strips that show time have in common.
import { element } from "./dom.js";

/** @typedef {import("./selection.js").Report} Report */
/** @typedef {import("./selection.js").Range} Range */
/** @typedef {import("./selection.js").Threads} Threads */

/**
 * @param {Report} report
 * @param {number} tick
 */
export function secondsAt(report, tick) {
    return (tick * report.tables.tickNs) / 1e9;
}

/**
 * Enough bins to show detail, and few enough that each holds several samples of the busiest thread.
 * @param {Report} report
 * @param {Range} range
 * @param {number} most
 */
export function binCount(report, range, most) {
    const busy = report.runs(true).reduce((sum, run) => sum + run.end - run.first, 0);
    const expected = (busy * (range.end - range.first)) / report.allTime.end;
    const wanted = report.event.waits ? most : Math.max(10, Math.min(most, Math.floor(expected / 8)));
    return Math.min(wanted, range.end - range.first);
}

/**
 * Bins as an image of one pixel each across, which the style sheet stretches.
 * @param {Float64Array} bins
 * @param {number} full The value that fills a bin.
 * @param {"height" | "colour"} by
 */
export function strip(bins, full, by) {
    const height = by === "height" ? 64 : 1;
    const canvas = element("canvas", { class: "strip", width: bins.length, height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.fillStyle = getComputedStyle(document.body).getPropertyValue(
        by === "height" ? "--accent" : "--hot",
    );
    bins.forEach((value, at) => {
        if (value <= 0) return;
        const bar = by === "height" ? Math.max(4, Math.round((height * value) / full)) : 1;
        context.globalAlpha = by === "height" ? 0.75 : 0.08 + 0.92 * (value / full) ** 0.7;
        context.fillRect(at, height - bar, 1, bar);
    });
    return canvas;
}

/** @param {Float64Array[]} rows */
export function largestBin(rows) {
    return rows.reduce((most, bins) => Math.max(most, ...bins), 0);
}

/**
 * @param {Report} report
 * @param {Range} range
 */
export function ruler(report, range) {
    const [from, to] = [secondsAt(report, range.first), secondsAt(report, range.end)];
    const power = Math.floor(Math.log10((to - from) / 10));
    const step = ([1, 2, 5].find((factor) => factor * 10 ** power >= (to - from) / 10) ?? 10) * 10 ** power;
    const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
    const marks = element("div", { class: "ruler" });
    for (let count = Math.ceil(from / step); count * step < to - (to - from) / 25; count++) {
        const style = `left:${(100 * (count * step - from)) / (to - from)}%`;
        marks.append(element("span", { style }, `${(count * step).toFixed(decimals)} s`));
    }
    return marks;
}

/**
 * Lets a drag across `area`, which shows `shown`, select a range of time.
 * @param {Report} report
 * @param {HTMLElement} area
 * @param {() => Range} shown
 */
export function addBrush(report, area, shown) {
    const brush = element("div", { class: "brush", hidden: true });
    /** @param {Range | undefined} range */
    const place = (range) => {
        const { first, end } = shown();
        brush.hidden = !range;
        if (!range) return;
        brush.style.left = `${(100 * (range.first - first)) / (end - first)}%`;
        brush.style.width = `${(100 * (range.end - range.first)) / (end - first)}%`;
    };
    /** @type {number | undefined} */
    let anchor;
    /**
     * @param {number} from
     * @param {number} to
     */
    const between = (from, to) => {
        const { left, width } = area.getBoundingClientRect();
        const { first, end } = shown();
        const tick = (/** @type {number} */ x) =>
            first + Math.max(0, Math.min(1, (x - left) / width)) * (end - first);
        return { first: Math.floor(tick(Math.min(from, to))), end: Math.ceil(tick(Math.max(from, to))) };
    };
    area.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        anchor = event.clientX;
        area.setPointerCapture(event.pointerId);
    });
    area.addEventListener(
        "pointermove",
        (event) => anchor !== undefined && place(between(anchor, event.clientX)),
    );
    area.addEventListener("pointerup", (event) => {
        if (anchor === undefined) return;
        const range = Math.abs(event.clientX - anchor) > 3 ? between(anchor, event.clientX) : undefined;
        anchor = undefined;
        report.select({ range: range && range.end > range.first ? range : undefined });
    });
    area.classList.add("brushable");
    area.append(brush);
    return place;
}

export const GROUPINGS = ["thread", "process", "name"];

/**
 * The threads of the selected event in groups, the costliest first.
 * @param {Report} report
 * @param {string} grouping
 */
export function threadGroups(report, grouping) {
    /** @type {Map<string, Threads & {period: number, heaviest: number}>} */
    const groups = new Map();
    for (const run of report.runs(true)) {
        const { pid, tid, name } = report.tables.threads[run.thread];
        const key = grouping === "thread" ? `${pid}/${tid}` : grouping === "process" ? `${pid}` : name;
        const group = groups.get(key) ?? { label: "", members: new Set(), period: 0, heaviest: -1 };
        groups.set(key, group);
        const period = report.samples.period.subarray(run.first, run.end).reduce((sum, one) => sum + one, 0);
        group.members.add(run.thread);
        group.period += period;
        // A thread that execs or is renamed has several names.
        if (period <= group.heaviest) continue;
        group.heaviest = period;
        group.label =
            grouping === "name" ? name : grouping === "process" ? `${name} (pid ${pid})` : `${name} (${tid})`;
    }
    return [...groups.values()].sort((left, right) => right.period - left.period);
}
