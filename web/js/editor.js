// CodeMirror, as a viewer and as an editor. Its colours are in css/code.css.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { shader } from "../vendor/codemirror-clike.js";
import { python } from "../vendor/codemirror-python.js";

const LANGUAGES = { python: StreamLanguage.define(python), glsl: StreamLanguage.define(shader) };

const basics = (language, label) => [
  LANGUAGES[language],
  lineNumbers(),
  highlightSpecialChars(),
  syntaxHighlighting(classHighlighter),
  EditorView.contentAttributes.of({ "aria-label": label }),
];

// Gives a function that shows a text.
export function viewer(parent, language, label) {
  const extensions = [
    basics(language, label),
    EditorState.readOnly.of(true),
    EditorView.contentAttributes.of({ inputmode: "none" }),
  ];
  const view = new EditorView({ parent, extensions });
  return (doc) => {
    view.setState(EditorState.create({ doc, extensions }));
    view.scrollDOM.scrollTo(0, 0);
  };
}

const markLine = StateEffect.define();
const FAILED = Decoration.line({ class: "failed-line", attributes: { "aria-invalid": "true" } });

// The line of the last error, until the text changes.
const failedLine = StateField.define({
  create: () => Decoration.none,
  update: (marks, { effects, docChanged }) =>
    effects.find((effect) => effect.is(markLine))?.value ?? (docChanged ? Decoration.none : marks),
  provide: (field) => EditorView.decorations.from(field),
});

function replacesAll({ changes }) {
  let kept = 0;
  changes.iterGaps((from, to, length) => (kept += length));
  return !kept;
}

// `onChange` hears only of the visitor's edits, and whether one left nothing of the text before.
export function editor(parent, { onRun, onChange }) {
  const run = () => (onRun(), true);
  const extensions = [
    basics("python", "Python code"),
    EditorView.contentAttributes.of({ "aria-description": "Tab indents. To leave, press Escape and then Tab." }),
    history(),
    bracketMatching(),
    indentOnInput(),
    indentUnit.of("    "),
    failedLine,
    keymap.of([{ key: "Mod-Enter", run }, { key: "Shift-Enter", run }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
    EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString(), replacesAll(update))),
  ];
  const view = new EditorView({ parent, extensions });
  return {
    get text() {
      return view.state.doc.toString();
    },
    // Another document, with nothing to undo.
    open(doc) {
      view.setState(EditorState.create({ doc, extensions }));
      view.scrollDOM.scrollTo(0, 0);
    },
    // Without a number, no line is marked. Only the editor scrolls, because the page has the traceback to show.
    mark(number) {
      const { doc } = view.state;
      const at = number ? doc.line(Math.min(number, doc.lines)).from : null;
      view.dispatch({ effects: markLine.of(number ? Decoration.set(FAILED.range(at)) : Decoration.none) });
      if (number) view.scrollDOM.scrollTo(0, view.lineBlockAt(at).top - view.scrollDOM.clientHeight / 2);
    },
  };
}
