/** @typedef {{event: number, thread: number, first: number, end: number}} Run */

/** Every sample, as sample_columns.cpp wrote them: in runs of one event and thread. */
export class Samples {
    /**
     * @param {import("./payload.js").Reader} reader
     * @param {import("./tree.js").Tree} tree
     * @param {import("./listing.js").Code} code
     */
    constructor(reader, tree, code) {
        const size = reader.number();
        let end = 0;
        /** @type {Run[]} */
        this.runs = Array.from({ length: reader.number() }, () => {
            return {
                event: reader.number(),
                thread: reader.number(),
                first: end,
                end: (end += reader.number()),
            };
        });
        this.tick = new Int32Array(size);
        this.period = new Float64Array(size);
        this.node = new Int32Array(size);
        /** The annotated instruction, or -1. */
        this.spot = new Int32Array(size);

        const [ticks, periods, spots] = [reader.column(), reader.column(), reader.column()];
        const [byte0, byte1, byte2, byte3] = [0, 1, 2, 3].map(() => reader.column().bytes);
        const firstSpots = new Map(code.functions.map(({ name, firstSpot }) => [name, firstSpot]));
        for (let at = 0, tick = 0, period = 0; at < size; at++) {
            const node = tree.sampled[byte0[at] | (byte1[at] << 8) | (byte2[at] << 16) | (byte3[at] << 24)];
            const spot = spots.number();
            this.tick[at] = tick += ticks.signed();
            this.period[at] = period += periods.signed();
            this.node[at] = node;
            this.spot[at] = spot === 0 ? -1 : (firstSpots.get(tree.name[tree.real[node]]) ?? 0) + spot - 1;
        }
    }
}
