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
        this.tick = sumDifferences(reader.planes(new Int32Array(size)));
        this.period = sumDifferences(reader.planes(new Float64Array(size)));
        /** The annotated instruction, or -1. */
        const spots = (this.spot = reader.planes(new Int32Array(size)));
        const nodes = (this.node = reader.planes(new Int32Array(size)));

        const firstSpots = new Map(code.functions.map(({ name, firstSpot }) => [name, firstSpot]));
        for (let at = 0; at < size; at++) {
            nodes[at] = tree.sampled[nodes[at]];
            if (spots[at] > 0) spots[at] += firstSpots.get(tree.name[tree.real[nodes[at]]]) ?? 0;
            spots[at]--;
        }
    }
}

/**
 * Undoes the zigzag and delta coding.
 * @template {Int32Array | Float64Array} Numbers
 * @param {Numbers} numbers
 */
function sumDifferences(numbers) {
    for (let at = 0, sum = 0; at < numbers.length; at++) {
        const zigzag = numbers[at];
        numbers[at] = sum += (zigzag & 1 ? -zigzag - 1 : zigzag) / 2;
    }
    return numbers;
}
