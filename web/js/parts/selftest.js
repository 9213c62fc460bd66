// The self-test: fills its tables row by row, and writes the report.
import { element } from "../dom.js";
import { count, duration } from "../format.js";
import { Part } from "../part.js";
import { isSoftware } from "../runtime.js";

const timings = ({ gpu, cpu }) => (gpu ? [duration(gpu), duration(cpu), `${(cpu / gpu).toFixed(1)}×`] : ["–", "–", "–"]);

function reportLine(row) {
  const [gpu, cpu, ratio] = timings(row);
  const times = row.gpu ? `; GPU ${gpu}, NumPy ${cpu}, ${ratio}` : "";
  return `${row.passed ? "pass" : "FAIL"}  ${row.name}: ${row.detail}${times}`;
}

function tableRow(row) {
  const mark = element("span", { className: `mark ${row.passed ? "pass" : "fail"}` }, row.passed ? "pass" : "fail");
  const cells = row.kind === "race" ? timings(row) : [row.detail];
  const head = element("th", { scope: "row" }, row.name);
  return element("tr", {}, head, ...[...cells, mark].map((cell) => element("td", {}, cell)));
}

export class SelfTest extends Part {
  #report = this.$("textarea");

  constructor() {
    super("selftest", ["selftest.py"]);
    this.$(".run").onclick = () => this.busy || this.run((python) => this.#test(python));
    this.$(".copy").onclick = () => this.#copy();
  }

  async #test(python) {
    await this.prepare(python);
    this.say("Testing", 0);
    this.$(".gate").hidden = this.#report.hidden = this.$(".copy").disabled = true;
    this.$(".copied").textContent = "";
    this.$(".results").hidden = false;
    for (const body of this.section.querySelectorAll("tbody")) body.replaceChildren();
    const rows = [];
    for await (const row of python.iterate("selftest.run")) {
      rows.push(row);
      this.$(`tbody.${row.kind}`).append(tableRow(row));
      this.say("Testing", row.share);
    }
    const failed = rows.filter((row) => !row.passed).length;
    const summary = failed ? `${failed} of ${count(rows.length, "test")} failed` : `All ${rows.length} tests passed`;
    const software = isSoftware((await python.ready).renderer) ? ["This is a software renderer, not a GPU."] : [];
    const device = [...(await python.call("selftest.device")), ...software, `Browser: ${navigator.userAgent}`];
    this.#report.value = [summary, "", ...device, "", ...rows.map(reportLine), ""].join("\n");
    this.#report.hidden = this.$(".copy").disabled = false;
    this.say(summary);
  }

  async #copy() {
    try {
      await navigator.clipboard.writeText(this.#report.value);
      this.$(".copied").textContent = "Copied";
    } catch {
      this.#report.select();
      this.$(".copied").textContent = "The browser refused. The report is selected, for you to copy.";
    }
  }
}
