// The page of prof report.
import { callGraphView } from "./call_graph.js";
import { CallTreeView } from "./call_tree.js";
import { callersView } from "./callers.js";
import { card, element, factList, warning } from "./dom.js";
import { filterBar } from "./filter_bar.js";
import { flameView } from "./flame_view.js";
import { functionsView } from "./functions.js";
import { CodeBrowser } from "./code_browser.js";
import { start } from "./payload.js";
import { Report } from "./selection.js";
import { summaryView } from "./summary.js";
import { Tabs } from "./tabs.js";
import { heatMapView, timelineView } from "./timeline.js";

start((/** @type {import("./selection.js").ReportTables} */ tables, columns, app) => {
    const report = new Report(tables, columns);
    if (report.sampleCount === 0) {
        app.append(
            element(
                "main",
                {},
                ...tables.recording.warnings.map(warning),
                card("Recording", factList(tables.recording)),
            ),
        );
        return;
    }
    const spotCosts = () => [{ title: report.event.name, whole: report.whole, ...report.spots }];
    const tabs = new Tabs([
        { id: "summary", title: "Summary", create: () => summaryView(report) },
        { id: "functions", title: "Functions", create: () => functionsView(report) },
        { id: "flame", title: "Flame graph", create: () => flameView(report) },
        { id: "tree", title: "Call tree", create: () => new CallTreeView(report) },
        { id: "graph", title: "Call graph", create: () => callGraphView(report) },
        { id: "callers", title: "Callers", create: () => callersView(report) },
        { id: "timeline", title: "Timeline", create: () => timelineView(report) },
        { id: "heat", title: "Heat map", create: () => heatMapView(report) },
        { id: "code", title: "Source", create: () => new CodeBrowser(tables.code, tables.names, spotCosts) },
    ]);
    report.listeners.push(() => tabs.redraw());
    app.append(tabs.bar, filterBar(report), tabs.body);
    tabs.show();
});
