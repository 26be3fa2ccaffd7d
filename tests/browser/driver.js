// Drives one page of headless Chromium for browser.py. Each line of input is [method, ...arguments] for
// Playwright's Page, as JSON; each line of output has its result and what went wrong in the page meanwhile.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
    executablePath: process.argv[2],
    args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ],
});
const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
page.setDefaultTimeout(120_000);
const problems = [];
page.on("pageerror", (error) => problems.push(error.stack || error.message));
page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || problems.push(`fetched ${request.url()}`));

for await (const line of createInterface({ input: process.stdin })) {
    const [method, ...values] = JSON.parse(line);
    const [first, second] = method.split(".");
    let result;
    try {
        result = await (second ? page[first][second](...values) : page[first](...values));
    } catch (error) {
        problems.push(error.message);
    }
    const isData = !["goto", "goBack", "screenshot"].includes(method);
    console.log(JSON.stringify({ result: isData ? result : null, problems: problems.splice(0) }));
}
await browser.close();
