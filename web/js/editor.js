// CodeMirror, as a viewer and as an editor. Its colours are in css/code.css.
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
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

export function editor(parent, { onRun, onChange }) {
  const run = () => (onRun(), true);
  const extensions = [
    basics("python", "Python code"),
    history(),
    bracketMatching(),
    indentOnInput(),
    indentUnit.of("    "),
    keymap.of([{ key: "Mod-Enter", run }, { key: "Shift-Enter", run }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
    EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
  ];
  const view = new EditorView({ parent, extensions });
  return {
    get text() {
      return view.state.doc.toString();
    },
    set text(insert) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor: 0 }, scrollIntoView: true });
    },
  };
}
