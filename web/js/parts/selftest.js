// The self-test: fills its tables row by row. Its report is there from the start, in case a test never ends.
import { copyFrom } from "../clipboard.js";
import { $, element } from "../dom.js";
import { duration } from "../format.js";
import { Part } from "../part.js";
import { deviceOfThePage, reportOf, speedUp, summary } from "../report.js";

function tableRow(row) {
  const mark = element("span", { className: `mark ${row.passed ? "pass" : "fail"}` }, row.passed ? "pass" : "fail");
  const cells = row.gpu
    ? [duration(row.gpu.median), duration(row.cpu.median), speedUp(row)].map((text) => element("td", { className: "time" }, text))
    : [element("td", { colSpan: row.kind === "race" ? 3 : 1 }, row.detail.split("\n")[0])];
  return element("tr", {}, element("th", { scope: "row" }, row.name), ...cells, element("td", {}, mark));
}

export class SelfTest extends Part {
  #report = this.$("textarea");
  #test = null;

  constructor() {
    super("selftest", ["selftest.py", "trials.py"]);
    this.$(".run").onclick = () => this.retry();
    this.$(".copy").onclick = async () => {
      const copied = await copyFrom(this.#report);
      this.$(".copied").textContent = copied ? "Copied" : "The browser refused. The report is selected, for you to copy.";
    };
  }

  retry() {
    if (this.busy) return;
    const test = (this.#test = { device: deviceOfThePage(), names: [], rows: [], ending: null });
    this.$(".copied").textContent = "";
    for (const body of this.section.querySelectorAll("tbody")) body.replaceChildren();
    this.#show();
    this.run((python) =>
      this.#runAll(python, test).catch((error) => {
        if (error.name !== "Unavailable") test.ending = error.name === "Stopped" ? "Stopped" : `${error.name}: ${error.message}`;
        throw error;
      }),
    );
  }

  settled() {
    // The page has said why Python is not running.
    if (!this.#test.names.length) this.#test.ending ??= $("#page-problem p")?.textContent;
    this.#show();
  }

  async #runAll(python, test) {
    await this.prepare(python);
    Object.assign(test.device, await python.call("selftest.device"));
    test.names = await python.call("selftest.names");
    for (const name of test.names) {
      this.#show();
      this.say(name, test.rows.length / test.names.length);
      const row = await python.call("selftest.run", [name]);
      test.rows.push(row);
      this.$(`tbody.${row.kind}`).append(tableRow(row));
    }
    this.say(summary(test));
  }

  #show() {
    this.#report.value = reportOf(this.#test);
    this.$(".gate").hidden = true;
    this.$(".results").hidden = !this.#test.names.length;
    this.#report.hidden = this.$(".copy").disabled = false;
  }
}
