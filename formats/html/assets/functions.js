// The flat profile.
import { card, checkbox, element, searchBox, toolbar } from "./dom.js";
import { counted, formatCount, formatShare, functionLink, nameMatches } from "./format.js";
import { SortedTable, shareBar } from "./table.js";

/** @typedef {import("./selection.js").Report} Report */
/** @typedef {import("./table.js").Column<import("./selection.js").FunctionCost>} FunctionColumn */

/**
 * Links to the views that can show one function.
 * @param {Report} report
 * @param {number} name
 */
export function functionLinks(report, name) {
    const views = [
        ["callers", "Callers"],
        ["flame", "Flame graph"],
        ["tree", "Call tree"],
    ];
    if (report.hasCode(name)) views.push(["code", "Source"]);
    return views
        .filter(([view]) => location.hash !== `#${view}/${name}`)
        .map(([view, title]) => element("a", { href: `#${view}/${name}` }, title));
}

/**
 * @param {Report} report
 * @returns {Record<"name" | "binary", import("./table.js").Column<{name: number}>>}
 */
export function nameColumns({ names }) {
    return {
        name: {
            title: "Function",
            kind: "name",
            key: (row) => names.label[row.name],
            cell: (row) => functionLink(names, row.name),
        },
        binary: {
            title: "Binary",
            kind: "text",
            key: (row) => names.module[row.name],
            cell: (row) => names.module[row.name],
        },
    };
}

/**
 * Percent and samples, of self and then of total.
 * @param {Report} report
 * @returns {FunctionColumn[]}
 */
export function costColumns(report) {
    const hints = { self: "In the function itself", total: "In the function and all that it calls" };
    return /** @type {const} */ (["self", "total"]).flatMap((cost) => {
        const samples = /** @type {const} */ (`${cost}Samples`);
        const title = cost === "self" ? "Self" : "Total";
        /** @type {FunctionColumn[]} */
        const pair = [
            {
                title,
                hint: hints[cost],
                kind: "share",
                key: (row) => row[cost],
                cell: (row) => shareBar(row[cost], report.whole),
            },
            {
                title: "Samples",
                kind: "number",
                key: (row) => row[samples],
                cell: (row) => formatCount(row[samples]),
            },
        ];
        return pair;
    });
}

/** @param {Report} report */
export function functionsView(report) {
    const { names } = report;
    const { name, binary } = nameColumns(report);
    /** @type {FunctionColumn[]} */
    const details = [
        {
            title: "Call sites",
            hint: "The places that it was seen to be called from, in the whole recording",
            kind: "number",
            key: (row) => names.callSites[row.name],
            cell: (row) => formatCount(names.callSites[row.name]),
        },
        name,
        binary,
        {
            title: "Code",
            kind: "text",
            key: (row) => Number(!report.hasCode(row.name)),
            cell: (row) =>
                report.hasCode(row.name) ? element("a", { href: `#code/${row.name}` }, "source") : "",
        },
    ];
    const table = new SortedTable([...costColumns(report), ...details]);
    const status = element("output", { class: "muted" });
    let text = "";
    let inlined = false;
    const draw = () => {
        const rows = report.functionCosts(inlined).filter((row) => nameMatches(names, row.name, text));
        const self = rows.reduce((sum, row) => sum + row.self, 0);
        status.textContent = `${counted(rows.length, "function")}, ${formatShare(self, report.whole)} self`;
        table.show(rows);
    };
    const filter = searchBox("Filter by function or binary", (typed) => {
        text = typed;
        draw();
    });
    const inlines = checkbox("Inlined functions", false, (on) => {
        inlined = on;
        draw();
    });
    return {
        element: card("", toolbar(filter, report.tree.hasInlined && inlines, status), table.element),
        draw,
    };
}
