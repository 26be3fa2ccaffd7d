import { card, choice, element, note, svgElement, toolbar, warning } from "./dom.js";
import { counted, fitLabel, formatShare } from "./format.js";

/** @typedef {import("./selection.js").Report} Report */
/** @typedef {{name: number, x: number, y: number, width: number}} Box */
/** @typedef {{from: number, to: number, curve: number[], x: number, y: number}} Arrow */
/** @typedef {{width: number, height: number, boxes: Box[], arrows: Arrow[], problem: string}} Layout */

// As graph_layout.cpp sizes a box.
const BOX_HEIGHT = 42;
const LETTER_WIDTH = 7.3;
const SIZES = ["readable", "whole", "full"];
const MARGIN = 8;
const READABLE_SCALE = 0.7;

/**
 * The cost of the calls from one box to another, by `from * boxes + to`, and which of them are ever direct.
 * @param {Report} report
 * @param {Box[]} boxes
 */
function callsBetween(report, boxes) {
    const { tree } = report;
    const boxOf = new Int16Array(report.names.full.length).fill(-1);
    boxes.forEach(({ name }, at) => (boxOf[name] = at));
    const nearest = new Int16Array(tree.size).fill(-1);
    const direct = new Uint8Array(boxes.length ** 2);
    const costs = report.costsByKey((node) => {
        const caller = nearest[tree.parent[node]];
        const box = tree.real[node] === node ? boxOf[tree.name[node]] : -1;
        nearest[node] = box < 0 ? caller : box;
        if (box < 0 || caller < 0) return undefined;
        if (boxOf[tree.name[tree.real[tree.parent[node]]]] === caller)
            direct[caller * boxes.length + box] = 1;
        return caller * boxes.length + box;
    });
    return { costs, direct };
}

/**
 * @param {Arrow} arrow
 * @param {number} share
 * @param {boolean} direct
 * @param {string} title
 */
function drawArrow({ curve, x, y }, share, direct, title) {
    const [fromX, fromY, endX, endY] = curve.slice(-4);
    const angle = (Math.atan2(endY - fromY, endX - fromX) * 180) / Math.PI;
    const width = 1 + 4 * share;
    const half = 3 + width / 2;
    return svgElement(
        "g",
        { class: share === 0 ? "call idle" : "call" },
        svgElement("title", {}, title),
        svgElement("path", {
            d: `M${curve.slice(0, 2)}C${curve.slice(2)}`,
            "stroke-width": width,
            "stroke-dasharray": !direct && "6 4",
        }),
        svgElement("polygon", {
            points: `0,${-half} 10,0 0,${half}`,
            transform: `translate(${endX} ${endY}) rotate(${angle})`,
        }),
        share > 0 && svgElement("text", { x: x + 5, y: y + 4 }, `${(100 * share).toFixed(1)}%`),
    );
}

/**
 * @param {Report} report
 * @param {Box} box
 * @param {import("./selection.js").FunctionCost | undefined} cost
 */
function drawBox({ names, whole }, { name, x, y, width }, cost) {
    const letters = Math.round(width / LETTER_WIDTH) - 2;
    const label = fitLabel(names.label[name], letters);
    const [self, total] = [cost?.self ?? 0, cost?.total ?? 0].map((period) =>
        whole > 0 ? period / whole : 0,
    );
    return svgElement(
        "a",
        {
            href: `#callers/${name}`,
            class: cost ? "box" : "box idle",
            style: `--heat:${(75 * Math.sqrt(self)).toFixed(0)}%`,
        },
        svgElement("title", {}, `${names.full[name]}\n${names.module[name]}`),
        svgElement("rect", { x: x - width / 2, y: y - BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: 5 }),
        svgElement(
            "text",
            { x, y: y - 3, class: "name" },
            label.length > letters ? `${label.slice(0, letters - 1)}…` : label,
        ),
        svgElement(
            "text",
            { x, y: y + 13 },
            `self ${(100 * self).toFixed(1)}%, total ${(100 * total).toFixed(1)}%`,
        ),
    );
}

/** @param {Report} report */
export function callGraphView(report) {
    const area = element("div", { class: "graph scroll readable" });
    const draw = () => {
        const { width, height, boxes, arrows, problem } = report.event.graph;
        if (problem) return area.replaceChildren(warning(`There is no call graph. ${problem}`));
        const { costs, direct } = callsBetween(report, boxes);
        const functions = new Map(report.functionCosts(false).map((row) => [row.name, row]));
        const calls = arrows.map((arrow) => {
            const key = arrow.from * boxes.length + arrow.to;
            const { period = 0, samples = 0 } = costs.get(key) ?? {};
            const [caller, callee] = [arrow.from, arrow.to].map((box) => report.names.label[boxes[box].name]);
            const title = `${caller} → ${callee}\n${formatShare(period, report.whole)}, ${counted(samples, "sample")}`;
            return drawArrow(arrow, period / report.whole || 0, direct[key] === 1 || samples === 0, title);
        });
        const size = { width: width + 2 * MARGIN, height: height + 2 * MARGIN };
        const viewBox = `${-MARGIN} ${-MARGIN} ${size.width} ${size.height}`;
        const drawn = boxes.map((box) => drawBox(report, box, functions.get(box.name)));
        area.replaceChildren(
            svgElement(
                "svg",
                { ...size, viewBox, style: `--readable:${READABLE_SCALE * size.width}px` },
                ...calls,
                ...drawn,
            ),
        );
        // The graph may be wider than the window: start where most of the cost is.
        const weights = boxes.map(({ name }) => functions.get(name)?.total ?? 0);
        const middle =
            boxes.reduce((sum, { x }, at) => sum + x * weights[at], 0) /
            weights.reduce((sum, one) => sum + one, 0);
        area.scrollLeft = (middle / size.width) * area.scrollWidth - area.clientWidth / 2;
    };
    const bar = toolbar(
        choice("Size", SIZES, 0, (size) => (area.className = `graph scroll ${SIZES[size]}`)),
        note(
            "The costliest functions and calls of the whole recording. A dashed call goes through functions not shown.",
        ),
    );
    return { element: card("", bar, area), draw };
}
