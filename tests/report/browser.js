// Opens pages in headless Chromium, over the pipe of its DevTools protocol.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--no-sandbox", // containers do not allow its own
  "--disable-gpu",
  "--hide-scrollbars",
  "--disable-background-networking",
  "--disable-component-update",
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--user-data-dir=chromium-profile",
];

export function launch() {
  const child = spawn(process.env.CHROMIUM ?? "chromium", FLAGS, {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const events = new EventEmitter();
  let [pending, lastId] = ["", 0];
  child.stdio[4].setEncoding("utf8").on("data", (chunk) => {
    const messages = (pending + chunk).split("\0");
    pending = messages.pop();
    for (const message of messages.map((text) => JSON.parse(text)))
      events.emit(String(message.id ?? message.sessionId), message);
  });

  async function send(method, params, sessionId) {
    child.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    const [{ result, error }] = await once(events, String(lastId));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Resolves once the report is drawn, or has failed. */
  async function open(file, width = 1100) {
    const { targetId } = await send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
    const url = pathToFileURL(resolve(file)).href;
    const page = {
      errors: [],
      requests: [],
      send: (method, params) => send(method, params, sessionId),
      resize: (width) =>
        page.send("Emulation.setDeviceMetricsOverride", {
          width,
          height: 900,
          deviceScaleFactor: 1,
          mobile: false,
        }),
      async evaluate(code, ...values) {
        const expression = `(${code})(...${JSON.stringify(values)})`;
        const reply = await page.send("Runtime.evaluate", {
          expression,
          returnByValue: true,
          awaitPromise: true,
        });
        if (reply.exceptionDetails) throw new Error(reply.result.description);
        return reply.result.value;
      },
      close: () => send("Target.closeTarget", { targetId }),
    };
    events.on(sessionId, ({ method, params }) => {
      if (/consoleAPICalled|exceptionThrown|entryAdded|DialogOpening/.test(method))
        page.errors.push(JSON.stringify(params).slice(0, 600));
      if (
        method === "Network.requestWillBeSent" &&
        params.request.url !== url &&
        !params.request.url.startsWith("data:")
      )
        page.requests.push(params.request.url);
    });
    for (const domain of ["Page", "Runtime", "Log", "Network", "Performance"])
      await page.send(`${domain}.enable`);
    await page.resize(width);
    await page.send("Page.navigate", { url });
    while (
      !page.errors.length &&
      !(await page.evaluate(() => performance.getEntriesByName("drawn").length))
    )
      await new Promise((resume) => setTimeout(resume, 50));
    return page;
  }

  return { open, send, close: () => Promise.all([once(child, "exit"), send("Browser.close")]) };
}
