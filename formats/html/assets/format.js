import { element } from "./dom.js";

/**
 * The page's functions, by number: 0 is the root of every stack and 1 is "[truncated]".
 * @typedef {object} Names
 * @property {string[]} full
 * @property {string[]} label With template arguments folded.
 * @property {string[]} module
 * @property {number[]} callSites
 */

/**
 * @typedef {object} SampledEvent
 * @property {string} name
 * @property {string} unit
 * @property {boolean} exact Every occurrence was sampled, so there is no noise.
 * @property {boolean} waits A sample stands for the time from its own until its period is over.
 */

export const TRUNCATED = 1;

const grouped = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function formatCount(count) {
    return grouped.format(Math.round(count));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    const percent = whole > 0 ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

/**
 * @param {number} period
 * @param {string} unit
 */
export function formatPeriod(period, unit) {
    const size = Math.abs(period);
    const scales = unit === "ns" ? ["ns", "µs", "ms", "s"] : ["", "k", "M", "G", "T"];
    if (size < (unit === "ns" ? 1 : 1e5)) return formatCount(period);
    const step = Math.min(Math.floor(Math.log10(size) / 3), scales.length - 1);
    const scaled = period / 1000 ** step;
    return `${scaled.toFixed(step === 0 || Math.abs(scaled) >= 100 ? 0 : Math.abs(scaled) >= 10 ? 1 : 2)} ${scales[step]}`;
}

/**
 * Drops outer scopes from a name that is too long, since its end says most.
 * @param {string} label
 * @param {number} letters
 */
export function fitLabel(label, letters) {
    let start = 0;
    for (let at = 0, depth = 0; at < label.length && label.length - start > letters; at++) {
        depth += "<({".includes(label[at]) ? 1 : ">)}".includes(label[at]) ? -1 : 0;
        if (depth === 0 && label.startsWith("::", at)) start = at + 2;
        if (label.startsWith("operator", start)) break;
    }
    const rest = label.slice(start);
    return start === 0 || rest.length >= letters ? rest : `…${rest}`;
}

/**
 * @param {Names} names
 * @param {number} name
 * @param {string} view The view that the link opens for this function.
 */
export function functionLink(names, name, view = "callers") {
    const attributes = {
        class: "name",
        href: `#${view}/${name}`,
        title: names.full[name],
        draggable: "false",
    };
    return element("a", attributes, names.label[name]);
}

/**
 * @param {Names} names
 * @param {number} name
 * @param {string} text In lower case.
 */
export function nameMatches(names, name, text) {
    return names.full[name].toLowerCase().includes(text) || names.module[name].toLowerCase().includes(text);
}
