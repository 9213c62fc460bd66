// Shows source code with a little colour. It builds text nodes only, so no source can become markup.

const NUMBER = /\b(?:0x[\da-f]+|\d+\.?\d*(?:e[-+]?\d+)?)u?/;
const TOKENS = {
  python: {
    comment: /#.*/,
    string: /"""[^]*?"""|"[^"\n]*"/,
    keyword: /@[\w.]+|\b(?:and|as|async|await|class|def|else|for|from|if|import|in|None|not|or|return|True|False|with)\b/,
    number: NUMBER,
  },
  glsl: {
    comment: /\/\/.*/,
    keyword: /#\w+|\b(?:bool|const|else|float|for|highp|if|u?int|layout|mat\d|out|precision|return|\w*sampler\w+|uniform|[biu]?vec\d|void)\b/,
    number: NUMBER,
  },
};

function coloured(source, language) {
  const groups = Object.entries(TOKENS[language]).map(([kind, { source }]) => `(?<${kind}>${source})`);
  const fragment = new DocumentFragment();
  let end = 0;
  for (const match of source.matchAll(new RegExp(groups.join("|"), "g"))) {
    const className = Object.keys(match.groups).find((kind) => match.groups[kind]);
    const token = Object.assign(document.createElement("span"), { className, textContent: match[0] });
    fragment.append(source.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  fragment.append(source.slice(end));
  return fragment;
}

// Lets `select` choose which of `sources`, a list of [name, text], is shown in `view`.
export function showSources(view, select, language, sources) {
  select.replaceChildren(...sources.map(([name]) => new Option(name)));
  select.disabled = false;
  select.onchange = () => {
    view.replaceChildren(coloured(sources[select.selectedIndex][1], language));
    view.scrollTo(0, 0);
  };
  select.onchange();
}
