import { Samples } from "./samples.js";
import { Tree } from "./tree.js";

/** @typedef {import("./format.js").SampledEvent & {samples: number, graph: import("./call_graph.js").Layout}} ReportEvent */
/**
 * @typedef {object} ReportTables
 * @property {import("./dom.js").Recording} recording
 * @property {import("./format.js").Names} names
 * @property {ReportEvent[]} events
 * @property {{pid: number, tid: number, name: string}[]} threads
 * @property {{name: string, path: string, buildId: string, symbols: string}[]} binaries
 * @property {number} tickNs
 * @property {number} ticks 0 if times were not recorded.
 * @property {boolean} merged Of several inputs.
 * @property {import("./listing.js").Code} code
 */
/** @typedef {{first: number, end: number}} Range In ticks; `end` is not included. */
/** @typedef {{label: string, members: Set<number>}} Threads */
/** @typedef {{name: number, selfSamples: number, self: number, totalSamples: number, total: number}} FunctionCost */
/** @typedef {{samples: number, period: number, until: number}} CallCost */

/** The report's data, which samples of it are selected, and what those cost. */
export class Report {
    /**
     * @param {ReportTables} tables
     * @param {import("./payload.js").Reader} columns
     */
    constructor(tables, columns) {
        this.tables = tables;
        this.names = tables.names;
        this.tree = new Tree(columns);
        this.samples = new Samples(columns, this.tree, tables.code);
        this.eventNumber = Math.max(
            0,
            tables.events.findIndex((event) => event.samples > 0),
        );
        /** @type {Range | undefined} */
        this.range = undefined;
        /** @type {Threads | undefined} */
        this.threads = undefined;
        /** @type {(() => void)[]} */
        this.listeners = [];
        this.periods = new Float64Array(this.tree.size + 1);
        this.counts = new Float64Array(this.tree.size + 1);
        this.spots = {
            samples: new Float64Array(tables.code.spots),
            periods: new Float64Array(tables.code.spots),
        };
        /** @type {Map<boolean, FunctionCost[]>} */
        this.flat = new Map();
        this.select({});
    }

    get event() {
        return this.tables.events[this.eventNumber];
    }

    get whole() {
        return this.periods[this.tree.size];
    }

    get sampleCount() {
        return this.counts[this.tree.size];
    }

    /** @returns {Range} */
    get allTime() {
        return { first: 0, end: Math.max(this.tables.ticks, 1) };
    }

    /** The runs of the selected event, in the selected threads or in all. */
    runs(allThreads = false) {
        const members = allThreads ? undefined : this.threads?.members;
        return this.samples.runs.filter(
            (run) => run.event === this.eventNumber && (members?.has(run.thread) ?? true),
        );
    }

    /** @param {{eventNumber?: number, range?: Range, threads?: Threads}} change */
    select(change) {
        Object.assign(this, change);
        const { samples, periods, counts, spots, range } = this;
        for (const sums of [periods, counts, spots.samples, spots.periods]) sums.fill(0);
        const waits = this.event?.waits;
        for (const run of this.runs()) {
            for (let at = run.first; at < run.end; at++) {
                let period = samples.period[at];
                if (range) {
                    const tick = samples.tick[at];
                    if (waits) period = this.waitWithin(at, range.first, range.end);
                    if (waits ? period === 0 : tick < range.first || tick >= range.end) continue;
                }
                periods[samples.node[at] + 1] += period;
                counts[samples.node[at] + 1]++;
                if (samples.spot[at] < 0) continue;
                spots.periods[samples.spot[at]] += period;
                spots.samples[samples.spot[at]]++;
            }
        }
        this.tree.accumulate(periods);
        this.tree.accumulate(counts);
        this.flat.clear();
        for (const listener of this.listeners) listener();
    }

    /**
     * How many ns of an off-CPU sample's wait lie between two ticks.
     * @param {number} at
     * @param {number} first
     * @param {number} end
     */
    waitWithin(at, first, end) {
        const { tickNs } = this.tables;
        const start = this.samples.tick[at] * tickNs;
        const within =
            Math.min(start + this.samples.period[at], end * tickNs) - Math.max(start, first * tickNs);
        return Math.max(0, Math.round(within));
    }

    /**
     * Adds samples to rows of bins, each of which divides a range of time evenly.
     * @param {import("./samples.js").Run[]} runs
     * @param {Range} range
     * @param {(sample: number, run: import("./samples.js").Run) => Float64Array | undefined} rowOf
     */
    bin(runs, { first, end }, rowOf) {
        const { samples } = this;
        const { waits } = this.event;
        for (const run of runs) {
            for (let at = run.first; at < run.end; at++) {
                const tick = samples.tick[at];
                const bins = tick < end && (waits || tick >= first) ? rowOf(at, run) : undefined;
                if (!bins) continue;
                const step = (end - first) / bins.length;
                let bin = Math.max(0, Math.floor((tick - first) / step));
                if (!waits) bins[bin] += samples.period[at];
                for (let part = 1; waits && part > 0 && bin < bins.length; bin++) {
                    bins[bin] += part = this.waitWithin(at, first + bin * step, first + (bin + 1) * step);
                }
            }
        }
    }

    /**
     * Each function in the selected samples. A recursive one's total counts a sample once.
     * @param {boolean} inlined Whether inlined functions are functions of their own.
     */
    functionCosts(inlined) {
        const known = this.flat.get(inlined);
        if (known) return known;
        const { tree, periods, counts } = this;
        const { end: ends, name: names, real } = tree;
        const size = this.names.full.length;
        const [selfSamples, self, totalSamples, total] = [0, 1, 2, 3].map(() => new Float64Array(size));
        const countedUntil = new Int32Array(size);
        for (let node = 1; node < ends.length; node++) {
            const end = ends[node];
            if (counts[end] === counts[node]) {
                node = end - 1;
                continue;
            }
            const name = names[inlined ? node : real[node]];
            selfSamples[name] += counts[node + 1] - counts[node];
            self[name] += periods[node + 1] - periods[node];
            if (node < countedUntil[name]) continue;
            countedUntil[name] = end;
            totalSamples[name] += counts[end] - counts[node];
            total[name] += periods[end] - periods[node];
        }
        const found = [...total.keys()]
            .filter((name) => totalSamples[name] > 0)
            .sort((left, right) => self[right] - self[left] || total[right] - total[left])
            .map((name) => ({
                name,
                selfSamples: selfSamples[name],
                self: self[name],
                totalSamples: totalSamples[name],
                total: total[name],
            }));
        this.flat.set(inlined, found);
        return found;
    }

    /**
     * Sums subtrees by a key, counting a sample once for a key however often its stack holds it.
     * @param {(node: number) => number | undefined} keyOf Called for nodes with samples, parents first.
     */
    costsByKey(keyOf) {
        const { tree, periods, counts } = this;
        /** @type {Map<number, CallCost>} */
        const costs = new Map();
        for (let node = 1; node < tree.size; node++) {
            const end = tree.end[node];
            if (counts[end] === counts[node]) {
                node = end - 1;
                continue;
            }
            const key = keyOf(node);
            if (key === undefined) continue;
            const cost = costs.get(key) ?? { samples: 0, period: 0, until: 0 };
            if (node < cost.until) continue;
            cost.until = end;
            cost.samples += counts[end] - counts[node];
            cost.period += periods[end] - periods[node];
            costs.set(key, cost);
        }
        return costs;
    }

    /** @param {number} name */
    hasCode(name) {
        return this.tables.code.functions.some((one) => one.name === name);
    }

    /** @param {number | undefined} subject A number from the address, which anyone can edit. */
    knownName(subject) {
        return subject && subject < this.names.full.length ? subject : undefined;
    }
}
