// The bar above every view that shows and changes which samples are selected.
import { choice, element } from "./dom.js";
import { counted, formatCount, formatPeriod } from "./format.js";
import { addBrush, binCount, largestBin, secondsAt, strip, threadGroups } from "./time_axis.js";

/** @typedef {import("./selection.js").Report} Report */

const MOST_THREAD_CHOICES = 300;

/** @param {Report} report */
function threadChoice(report) {
    const select = element("select", { "aria-label": "Threads" });
    /** @type {(import("./selection.js").Threads | undefined)[]} */
    let choices = [];
    select.addEventListener("change", () => report.select({ threads: choices[select.selectedIndex] }));
    const draw = () => {
        const threads = threadGroups(report, "thread");
        const sharing = threadGroups(report, "name").filter((group) => group.members.size > 1);
        const named = sharing.map((group) => ({ ...group, label: `all named ${group.label}` }));
        choices = [undefined, ...[...named, ...threads].slice(0, MOST_THREAD_CHOICES)];
        const isChosen = (/** @type {(typeof choices)[0]} */ one) => one?.label === report.threads?.label;
        if (!choices.some(isChosen)) choices.push(report.threads);
        const all = `all (${formatCount(threads.length)})`;
        select.replaceChildren(...choices.map((one) => element("option", {}, one?.label ?? all)));
        select.selectedIndex = choices.findIndex(isChosen);
    };
    return { element: element("label", {}, "Threads", select), draw };
}

/** @param {Report} report */
function rangeChoice(report) {
    const changed = () => {
        const [first, end] = inputs.map((input) => Math.round(input.valueAsNumber / secondsAt(report, 1)));
        const range = {
            first: Math.max(0, first || 0),
            end: Math.min(report.allTime.end, Number.isNaN(end) ? Infinity : end),
        };
        const part = range.first < range.end && range.end - range.first < report.allTime.end;
        report.select({ range: part ? range : undefined });
    };
    const inputs = ["From, in seconds", "To, in seconds"].map((label) =>
        element("input", { type: "number", min: 0, step: "any", "aria-label": label, change: changed }),
    );
    const area = element(
        "div",
        { class: "overview", title: "Drag to select a range of time" },
        element("canvas"),
    );
    const placeBrush = addBrush(report, area, () => report.allTime);
    const draw = () => {
        const bins = new Float64Array(binCount(report, report.allTime, 400));
        report.bin(report.runs(), report.allTime, () => bins);
        area.firstChild?.replaceWith(strip(bins, largestBin([bins]), "height"));
        placeBrush(report.range);
        const { first, end } = report.range ?? report.allTime;
        [first, end].forEach((tick, at) => (inputs[at].value = `${secondsAt(report, tick)}`));
    };
    return { elements: [area, element("label", {}, inputs[0], "to", inputs[1], "s")], draw };
}

/** @param {Report} report */
export function filterBar(report) {
    const sampled = report.tables.events.filter((event) => event.samples > 0);
    const events = choice(
        "Event",
        sampled.map(({ name }) => name),
        0,
        (chosen) => report.select({ eventNumber: report.tables.events.indexOf(sampled[chosen]) }),
    );
    const threads = threadChoice(report);
    const range = report.tables.ticks > 1 ? rangeChoice(report) : undefined;
    const status = element("output");
    const clear = element(
        "button",
        { click: () => report.select({ range: undefined, threads: undefined }) },
        "Select all",
    );
    const parts = [sampled.length > 1 && events, threads.element, ...(range?.elements ?? []), status, clear];
    const bar = element("div", { class: "filter-bar" }, ...parts);
    const draw = () => {
        const { event, sampleCount, whole } = report;
        threads.draw();
        range?.draw();
        clear.disabled = !report.range && !report.threads;
        bar.classList.toggle("narrowed", !clear.disabled);
        const part = clear.disabled ? "" : `${formatCount(sampleCount)} of `;
        status.textContent = `${part}${counted(event.samples, "sample")}, ${formatPeriod(whole, event.unit)} ${event.name}`;
    };
    report.listeners.push(draw);
    addEventListener("themechange", draw);
    draw();
    return bar;
}
