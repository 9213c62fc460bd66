// Rewrites each shader as Macs and iPhones may. The real driver still does all the work.
//
// Until January 2026 ANGLE's Metal back end made arithmetic of mix(a, b, bool). Metal also compiles with
// fast-math, which takes floats to be real numbers: no NaN, no infinity and no rounding. The folds here see
// through brackets and through the declarations just before a statement, but not into calls or macros.

const RENDERER = "ANGLE (Apple, ANGLE Metal Renderer: imitated)";

export function actAsMetal() {
  const prototype = WebGL2RenderingContext.prototype;
  const { shaderSource, getParameter } = prototype;
  prototype.shaderSource = function (shader, source) {
    shaderSource.call(this, shader, asOnMetal(source));
  };
  // With a GPU's name it gets the kernels that GPUs get. Mesa keeps its own name, and so tests the others.
  prototype.getParameter = function (name) {
    const value = getParameter.call(this, name);
    return typeof value === "string" && value.includes("SwiftShader") ? RENDERER : value;
  };
}

const typesOf = (scalar, vector) => [scalar, ...[2, 3, 4].map((lanes) => vector + lanes)];
const [FLOATS, BOOLS] = [typesOf("float", "vec"), typesOf("bool", "bvec")];
const NUMBERS = [...FLOATS, ...typesOf("int", "ivec"), ...typesOf("uint", "uvec"), "mat2", "mat3", "mat4"];
const MIXES = FLOATS.flatMap((type, at) => [...new Set(["float", type, BOOLS[at]])].map((third) => [type, third]));
// The root of 0 or 1 is itself. Without it, Mesa would see a choice in the arithmetic and put that back.
const weight = (T, W) => (BOOLS.includes(W) ? `sqrt(${T}(c))` : "c");
const HELPERS = {
  metal_mix: MIXES.map(([T, W]) => `${T} metal_mix(${T} a, ${T} b, ${W} c) { return a + (b - a) * ${weight(T, W)}; }`),
  metal_false: FLOATS.map((T, at) => `${BOOLS[at]} metal_false(${T} x) { return ${BOOLS[at]}(false); }`),
  metal_zero: NUMBERS.map((T) => `${T} metal_zero(${T} x) { return ${T}(0); }`),
};
const RENAMED = new Map([["mix", "metal_mix"], ["isnan", "metal_false"], ["isinf", "metal_false"]]);

// Every line keeps its number, for the sake of error messages.
export function asOnMetal(source) {
  const [items, end] = parse(source);
  const folded = items.map((item) => (item.text === "{" ? block(item) : item));
  const body = print(folded) + end;
  const used = Object.keys(HELPERS).filter((name) => body.includes(name));
  if (!used.length) return body;
  const helpers = used.flatMap((name) => HELPERS[name]).join(" ").replace(/\b(?=(float|u?int|[iu]?vec\d|mat\d) )/g, "highp ");
  const start = items[0].space.length;
  return `${body.slice(0, start)}${helpers} ${body.slice(start)}`;
}

// An item is a token with the space before it. An opening bracket also has what is `inside`, and its `end`.
const SPACE = /(?:\s|\/\/.*|\/\*[^]*?\*\/|#(?:\\\n|.)*)*/.source;
const WORD = /0x\w+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?\w?|\w+/.source;
const SYMBOL = /\+\+|--|&&|\|\||\^\^|(?:<<|>>|[-+*/%&|^<>=!])=?|\S|$/.source;

function parse(source, tokens = source.matchAll(new RegExp(`(${SPACE})(${WORD}|${SYMBOL})`, "gi"))) {
  const items = [];
  for (;;) {
    const [, space, text] = tokens.next().value ?? ["", "", ""];
    if (/^[)\]}]?$/.test(text)) return [items, space + text];
    const [inside, end] = /^[([{]$/.test(text) ? parse(source, tokens) : [];
    items.push({ space, text, inside, end });
  }
}

const print = (items) => items.map(({ space, text, inside, end }) => space + text + (inside ? print(inside) + end : "")).join("");
const spelling = (items) => print(items).replace(new RegExp(SPACE, "g"), (space) => space && " ").trim();
const same = (a, b) => a.length > 0 && spelling(a).replaceAll(" ", "") === spelling(b).replaceAll(" ", "");
const replaced = (items, text) => parse(`${print(items).replace(/^(?![ \t]*#).+/gm, "")} ${text}`)[0];

// The runs of items between separators, and the separators.
function split(items, separator) {
  const runs = [[]], marks = [];
  items.forEach((item, at) => (separator(item, items[at - 1]) ? (marks.push(item), runs.push([])) : runs.at(-1).push(item)));
  return [runs, marks];
}
const join = (runs, marks) => runs.flatMap((run, at) => (at < marks.length ? [...run, marks[at]] : run));
const atCommas = (items) => split(items, ({ text }) => text === ",");
const LOOSER_THAN_SUMS = /^([,;?:&|^<>]|&&|\|\||\^\^|<<|>>|.*=|return|else)$/;
const atOperators = (items) => split(items, ({ text }) => LOOSER_THAN_SUMS.test(text));

function block(braces) {
  let known = new Map(); // the floats that the latest declarations defined
  const [statements, ends] = split(braces.inside, ({ text }) => text === ";" || text === "{");
  const folded = statements.map((statement) => {
    const first = statement[0]?.text;
    if (first === "const") return statement;
    if (FLOATS.includes(first)) {
      const [declarators, commas] = atCommas(statement.slice(1));
      const done = declarators.map((declarator) => {
        const [name, sign, ...value] = (declarator = expression(declarator, known));
        if (sign?.text === "=") known.set(name.text, termsOf(value, known));
        return declarator;
      });
      return [statement[0], ...join(done, commas)];
    }
    const result = expression(statement, ["for", "while", "do"].includes(first) ? new Map() : known);
    known = new Map();
    return result;
  });
  return { ...braces, inside: join(folded, ends.map((end) => (end.inside ? block(end) : end))) };
}

function expression(items, known) {
  items = items.map((item, at) => {
    if (item.inside) return { ...item, inside: expression(item.inside, known) };
    return items[at + 1]?.text === "(" ? { ...item, text: RENAMED.get(item.text) ?? item.text } : item;
  });
  items.forEach(({ text }, at) => {
    const brackets = items[at + 1], [[a, b]] = atCommas(brackets?.inside ?? []);
    if (!["equal", "notEqual"].includes(text) || !b || !same(a, b)) return;
    const zero = `metal_zero(${spelling(a)})`;
    items[at + 1] = { ...brackets, inside: replaced(brackets.inside, `${zero}, ${zero}`) };
  });
  const [runs, marks] = atOperators(items);
  marks.forEach(({ text }, at) => {
    if (!/^[=!]=$/.test(text) || !same(runs[at], runs[at + 1])) return;
    for (const side of [at, at + 1]) runs[side] = replaced(runs[side], `metal_zero(${spelling(runs[side])})`);
  });
  return join(runs.map((run) => cancelled(run, known)), marks);
}

// A sum as its terms, each with a sign, with brackets opened and known names written out.
function termsOf(items, known, sign = 1) {
  if (atOperators(items)[1].length) return [{ sign, items: parse(`(${spelling(items)})`)[0] }];
  const [runs, marks] = split(items, ({ text }, last) => /^[-+]$/.test(text) && !/^[-+*/%]$/.test(last?.text));
  return runs.flatMap((run, at) => {
    const own = marks[at - 1]?.text === "-" ? -sign : sign;
    if (run.length === 1 && run[0].text === "(") return termsOf(run[0].inside, known, own);
    const defined = run.length === 1 && known.get(run[0].text);
    if (defined) return defined.map((term) => ({ ...term, sign: term.sign * own }));
    return run.length ? [{ sign: own, items: run }] : [];
  });
}

// Without the terms that cancel or that have a factor of zero. A zero stands in for each, to keep the type.
function cancelled(run, known) {
  const kept = [], gone = [];
  for (const term of termsOf(run, known)) {
    const opposite = kept.findIndex((other) => other.sign !== term.sign && same(other.items, term.items));
    const [factors] = split(term.items, ({ text }) => text === "*");
    const vanishes = factors.length > 1 && factors.some((factor) => /^0\.0*$/.test(spelling(factor)));
    if (opposite >= 0) kept.splice(opposite, 1);
    (opposite >= 0 || vanishes ? gone : kept).push(term);
  }
  if (!gone.length) return run;
  const zeros = gone.map(({ items }) => `metal_zero(${spelling(items)})`).join(" + ");
  return replaced(run, [zeros, ...kept.map(({ sign, items }) => `${sign > 0 ? "+" : "-"} ${spelling(items)}`)].join(" "));
}
