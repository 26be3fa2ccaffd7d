// Source and assembly side by side, for the report and for annotate's page.
import { element, note, warning } from "./dom.js";
import { counted, formatCount, formatShare } from "./format.js";

/**
 * @typedef {object} Instruction
 * @property {string} address
 * @property {string} text Empty where the code is not there.
 * @property {string} target
 * @property {string} jumpsTo
 * @property {boolean} isJumpTarget
 * @property {number} foldedBefore
 * @property {number} file -1 without a line.
 * @property {number} line
 * @property {number} owner The function, perhaps inlined, whose line it is.
 * @property {number} spot Its number among the sampled instructions, or -1.
 */
/** @typedef {{name: number, firstSpot: number, noCode: string, foldedAfter: number, instructions: Instruction[]}} CodeFunction */
/** @typedef {{number: number, text: string, folded: boolean}} SourceLine */
/** @typedef {{path: string, warning: string, doubtful: boolean, lines: SourceLine[], headings: {name: number, line: number}[]}} CodeFile */
/** @typedef {{functions: CodeFunction[], files: CodeFile[], spots: number}} Code */
/** @typedef {{title: string, whole: number, samples: ArrayLike<number>, periods: ArrayLike<number>}} SpotCosts */

const CONTEXT_LINES = 5;

/**
 * @param {ArrayLike<number>} bySpot
 * @param {Instruction[]} instructions
 */
export function sumSpots(bySpot, instructions) {
    return instructions.reduce((sum, { spot }) => sum + (spot < 0 ? 0 : bySpot[spot]), 0);
}

/**
 * @param {Instruction[]} instructions
 * @param {"file" | "line" | "owner"} member
 */
export function groupInstructions(instructions, member) {
    /** @type {Map<number, Instruction[]>} */
    const groups = new Map();
    for (const one of instructions) groups.get(one[member])?.push(one) ?? groups.set(one[member], [one]);
    return groups;
}

/** The panes for some instructions: those of one function, or those that come from one file. */
export class Listing {
    /**
     * @param {Code} code
     * @param {import("./format.js").Names} names
     * @param {SpotCosts[]} events
     * @param {Instruction[]} instructions
     */
    constructor(code, names, events, instructions) {
        this.code = code;
        this.names = names;
        this.events = events;
        this.instructions = instructions;
        this.wholes = events.map((event) => sumSpots(event.periods, instructions));
        this.element = element("div", { class: "panes" });
        /** @type {{row: HTMLElement, place: string, pane: HTMLElement, heat: number}[]} */
        this.rows = [];
    }

    /**
     * @param {Instruction[]} instructions
     * @param {import("./dom.js").Child[]} cells
     */
    costRow(instructions, ...cells) {
        let heat = 0;
        const costs = this.events.flatMap((event, at) => {
            const samples = sumSpots(event.samples, instructions);
            const period = sumSpots(event.periods, instructions);
            heat = Math.max(heat, period / this.wholes[at] || 0);
            const texts =
                samples > 0 ? [formatCount(samples), formatShare(period, this.wholes[at])] : ["", ""];
            return texts.map((text) => element("td", { class: "number" }, text));
        });
        const style = heat > 0 && `--heat:${(6 + 50 * Math.sqrt(heat)).toFixed(0)}%`;
        return { row: element("tr", { style }, ...costs, ...cells), heat };
    }

    /**
     * A row that, when chosen, marks all that belongs to the same source line.
     * @param {HTMLElement} pane
     * @param {string} place
     * @param {Instruction[]} instructions
     * @param {import("./dom.js").Child[]} cells
     */
    linkedRow(pane, place, instructions, ...cells) {
        const { row, heat } = this.costRow(instructions, ...cells);
        const choose = () => this.mark(place, pane);
        row.addEventListener("click", choose);
        row.addEventListener("focus", choose);
        if (heat > 0) row.tabIndex = 0;
        this.rows.push({ row, place, pane, heat });
        return row;
    }

    /**
     * @param {string} place
     * @param {HTMLElement} [from] The pane that stays where it is.
     */
    mark(place, from) {
        for (const one of this.rows) one.row.classList.toggle("marked", place !== "" && one.place === place);
        this.reveal(this.rows.filter((one) => place !== "" && one.place === place && one.pane !== from));
    }

    /** Scrolls each pane to the hottest of these rows. */
    reveal(rows = this.rows) {
        for (const pane of new Set(rows.map((one) => one.pane))) {
            const own = rows.filter((one) => one.pane === pane);
            centre(pane, own.reduce((best, one) => (one.heat > best.heat ? one : best)).row);
        }
    }

    /** @param {string[]} titles */
    table(...titles) {
        const costs = this.events.flatMap((event) => [
            this.events.length > 1 ? event.title : "Samples",
            "Percent",
        ]);
        const cells = costs.map((title) => element("th", { class: "number" }, title));
        cells.push(...titles.map((title) => element("th", {}, title)));
        return element("table", { class: "code" }, element("thead", {}, element("tr", {}, ...cells)));
    }

    /** @param {string} text */
    foldRow(text) {
        return element("tr", { class: "fold" }, element("td", { colspan: 2 * this.events.length + 3 }, text));
    }

    /** @param {boolean} wholeFiles Also show the lines that are far from these instructions. */
    addSource(wholeFiles) {
        const pane = element("div", { class: "pane source", tabindex: 0, "aria-label": "Source" });
        const files = [...groupInstructions(this.instructions, "file")]
            .filter(([, own]) => own.some(({ spot }) => spot >= 0))
            .sort(
                ([, left], [, right]) =>
                    sumSpots(this.events[0].periods, right) - sumSpots(this.events[0].periods, left),
            );
        for (const [number, own] of files) {
            if (number < 0) {
                const samples = this.events.reduce((sum, event) => sum + sumSpots(event.samples, own), 0);
                const remedy = "Build with -g, or install the debug symbols, and record again.";
                pane.append(note(`No source line is known for ${counted(samples, "sample")}. ${remedy}`));
                continue;
            }
            const file = this.code.files[number];
            const state = file.warning && (file.doubtful ? warning(file.warning) : note(file.warning));
            const title = element("div", { class: "file-title" }, element("h3", {}, file.path), state);
            pane.append(element("section", {}, title, this.sourceTable(pane, number, own, wholeFiles)));
        }
        this.element.append(pane);
    }

    /**
     * @param {HTMLElement} pane
     * @param {number} number
     * @param {Instruction[]} instructions
     * @param {boolean} wholeFile
     */
    sourceTable(pane, number, instructions, wholeFile) {
        const file = this.code.files[number];
        const byLine = groupInstructions(instructions, "line");
        const byOwner = groupInstructions(instructions, "owner");
        const headings = file.headings.filter(({ name }) => byOwner.get(name)?.some(({ spot }) => spot >= 0));
        const spans = headings.map(({ name, line }) => {
            const last = (byOwner.get(name) ?? []).reduce((most, one) => Math.max(most, one.line), line);
            return { first: line - 1, last: last + CONTEXT_LINES };
        });
        const table = this.table("Line", "");
        const hasText = file.lines.some(({ text }) => text);
        if (hasText) pane.classList.add("with-text");
        let previous = 0;
        for (const { number: line, text, folded } of file.lines) {
            const near = wholeFile || spans.some(({ first, last }) => line >= first && line <= last);
            if (!byLine.has(line) && (folded || !near)) continue;
            if (!hasText && !byLine.get(line)?.some(({ spot }) => spot >= 0)) continue;
            if (hasText && previous > 0 && line > previous + 1) table.append(this.foldRow("⋯"));
            previous = line;
            for (const { name } of headings.filter((heading) => hasText && heading.line === line)) {
                const label = element(
                    "td",
                    { colspan: 2, title: this.names.full[name] },
                    `${this.names.label[name]}: total`,
                );
                const { row } = this.costRow(byOwner.get(name) ?? [], label);
                row.className = "heading";
                table.append(row);
            }
            const cells = [
                element("td", { class: "gutter" }, `${line}`),
                element("td", { class: "text" }, text),
            ];
            table.append(this.linkedRow(pane, `${number}:${line}`, byLine.get(line) ?? [], ...cells));
        }
        return table;
    }

    /** @param {CodeFunction} codeFunction */
    addAssembly({ instructions, noCode, foldedAfter }) {
        if (!noCode && instructions.every(({ text }) => !text)) return;
        const pane = element("div", { class: "pane assembly", tabindex: 0, "aria-label": "Assembly" });
        const table = this.table("Address", "", "Line");
        /** @type {Map<string, HTMLElement>} */
        const byAddress = new Map();
        /** @param {number} count */
        const fold = (count) =>
            count > 0 && table.append(this.foldRow(`⋯ ${counted(count, "instruction")} without samples`));
        for (const one of instructions) {
            fold(one.foldedBefore);
            const jump = (/** @type {Event} */ event) => {
                const target = byAddress.get(one.jumpsTo);
                event.stopPropagation();
                target?.click();
                if (target) centre(pane, target);
            };
            const arrow = one.jumpsTo > one.address || one.jumpsTo.length > one.address.length ? "↓" : "↑";
            const text = element(
                "td",
                { class: "text" },
                one.text,
                one.jumpsTo &&
                    element("button", { class: "jump", title: `Go to ${one.jumpsTo}`, click: jump }, arrow),
                one.target && element("span", { class: "target" }, `  <${one.target}>`),
            );
            const path = this.code.files[one.file]?.path;
            const line = path && `${path.slice(path.lastIndexOf("/") + 1)}:${one.line}`;
            const row = this.linkedRow(
                pane,
                one.file < 0 ? "" : `${one.file}:${one.line}`,
                [one],
                element("td", { class: one.isJumpTarget ? "gutter landing" : "gutter" }, one.address),
                text,
                element("td", { class: "muted", title: this.names.full[one.owner] }, line),
            );
            byAddress.set(one.address, row);
            table.append(row);
        }
        fold(foldedAfter);
        if (noCode) pane.append(warning(`No assembly: ${noCode}`));
        pane.append(table);
        this.element.append(pane);
    }
}

/**
 * @param {HTMLElement} pane
 * @param {HTMLElement} row
 */
function centre(pane, row) {
    const top = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (top < 60 || top > pane.clientHeight - 60) pane.scrollTop += top - pane.clientHeight / 2;
}
