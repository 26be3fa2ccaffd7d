import { card, element } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { counted, formatPeriod, formatShare, TRUNCATED } from "./format.js";
import { functionLinks } from "./functions.js";
import { binaryCosts } from "./summary.js";

/** @typedef {import("./selection.js").Report} Report */
/** @typedef {import("./tree.js").Branch} Branch */

const BINARY_HUES = [28, 205, 130, 275, 52, 335, 172];

/** @param {Report} report */
export function flameView(report) {
    const { tree, names } = report;
    const coloured = binaryCosts(report).slice(0, BINARY_HUES.length);
    const hues = new Map(coloured.map(({ binary }, rank) => [binary, BINARY_HUES[rank]]));
    /** @param {Branch} branch */
    const style = ({ name }) => {
        const hue = hues.get(names.module[name]);
        if (name === TRUNCATED) return "--hue:0;--shade:-8%";
        // Neighbours differ a little, and a function looks the same everywhere.
        return hue === undefined
            ? "--saturation:0%"
            : `--hue:${hue + ((name * 7) % 13) - 6};--shade:${((name * 5) % 7) - 3}%`;
    };
    /** @param {Branch} branch */
    const describe = (branch) => {
        const [period, samples] = branch.totals;
        const total = `${formatShare(period, report.whole)}, ${counted(samples, "sample")}, ${formatPeriod(period, report.event.unit)}`;
        const self =
            branch.reading.inverted || branch.name === 0
                ? ""
                : `self ${formatShare(branch.rest(0), report.whole)}`;
        return [total, self, names.module[branch.name]].filter(Boolean);
    };
    const measures = () => [report.periods, report.counts];
    const links = (/** @type {number} */ name) => functionLinks(report, name);
    const whole = element("a", { href: "#flame" }, "Show all functions");
    const keys = [...hues].map(([binary, hue]) =>
        element("span", {}, element("i", { style: `--hue:${hue}` }), binary),
    );
    const legend = element(
        "p",
        { class: "legend flame-legend" },
        ...keys,
        tree.hasInlined && element("em", {}, "inlined"),
    );
    const flame = new FlameGraph({ tree, names, measures, style, describe, links }, whole, legend);
    /** @param {number | undefined} subject */
    const draw = (subject) => {
        whole.hidden = !report.knownName(subject);
        flame.draw(report.knownName(subject));
    };
    return { element: card("", flame.element), draw };
}
