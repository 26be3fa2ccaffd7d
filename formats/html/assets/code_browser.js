import { element, note } from "./dom.js";
import { counted, fitLabel, formatShare } from "./format.js";
import { groupInstructions, Listing, sumSpots } from "./listing.js";

/** @typedef {import("./listing.js").Code} Code */
/** @typedef {import("./listing.js").Instruction} Instruction */
/** @typedef {import("./listing.js").SpotCosts} SpotCosts */

/** A list of functions and files, and the listing of the chosen one. */
export class CodeBrowser {
    /**
     * @param {Code} code
     * @param {import("./format.js").Names} names
     * @param {() => SpotCosts[]} events
     */
    constructor(code, names, events) {
        this.code = code;
        this.names = names;
        this.events = events;
        this.byFile = groupInstructions(
            code.functions.flatMap((one) => one.instructions),
            "file",
        );
        this.list = element("div", { class: "picker card" });
        this.shown = element("div", { class: "listing card" });
        this.element = element("div", { class: "code-browser" }, this.list, this.shown);
    }

    /** @param {number | undefined} subject A function's name; files are numbered after the names. */
    draw(subject) {
        const { code, names } = this;
        const events = this.events();
        /** @param {{subject: number, title: string, label: string, instructions: Instruction[]}[]} entries */
        const ranked = (entries) =>
            entries
                .filter(({ instructions }) => instructions.some(({ spot }) => spot >= 0))
                .map((entry) => ({ ...entry, cost: sumSpots(events[0].periods, entry.instructions) }))
                .sort((left, right) => right.cost - left.cost);
        const functions = ranked(
            code.functions.map(({ name, instructions }) => {
                return {
                    subject: name,
                    title: names.full[name],
                    label: fitLabel(names.label[name], 22),
                    instructions,
                };
            }),
        );
        const files = ranked(
            code.files.map(({ path }, at) => {
                const label = path.slice(path.lastIndexOf("/") + 1);
                return {
                    subject: names.full.length + at,
                    title: path,
                    label,
                    instructions: this.byFile.get(at) ?? [],
                };
            }),
        );
        const chosen =
            subject === undefined
                ? functions[0]
                : [...functions, ...files].find((one) => one.subject === subject);

        const hadFocus = this.list.contains(document.activeElement);
        const links = [functions, files].map((entries) =>
            entries.map((entry) => {
                const attributes = {
                    href: `#code/${entry.subject}`,
                    title: entry.title,
                    "aria-current": `${entry === chosen}`,
                };
                return element(
                    "a",
                    attributes,
                    element("span", {}, formatShare(entry.cost, events[0].whole)),
                    entry.label,
                );
            }),
        );
        this.list.replaceChildren(element("h3", {}, "Functions"), ...links[0]);
        if (files.length > 0) this.list.append(element("h3", {}, "Files"), ...links[1]);
        if (hadFocus)
            links
                .flat()
                .find((link) => link.ariaCurrent === "true")
                ?.focus();
        if (!chosen) {
            this.shown.replaceChildren(
                note("This page holds no code for that. Try prof annotate on the recording."),
            );
            return;
        }

        const codeFunction = code.functions.find(({ name }) => name === chosen.subject);
        const listing = new Listing(code, names, events, chosen.instructions);
        listing.addSource(!codeFunction);
        if (codeFunction) listing.addAssembly(codeFunction);
        const totals = events.map((event) => {
            const share = formatShare(sumSpots(event.periods, chosen.instructions), event.whole);
            return `${counted(sumSpots(event.samples, chosen.instructions), "sample")}, ${share} of ${event.title}`;
        });
        const where = codeFunction ? names.module[chosen.subject] : "In the functions listed";
        const summary = `${where}: ${totals.join("; ")}. Percentages below are of this ${codeFunction ? "function" : "file"}.`;
        this.shown.replaceChildren(
            element("h2", { title: chosen.title }, codeFunction ? names.label[chosen.subject] : chosen.label),
            note(summary),
            listing.element,
        );
        listing.reveal();
    }
}
