// @huggingface/tokenizers, set up to give the ids and text that Python's library gives.
({ Tokenizer }, text) => {
  // Its Digits step knows only 0 to 9.
  function allDigits(step) {
    if (step?.type === "Sequence") return { ...step, pretokenizers: step.pretokenizers.map(allDigits) };
    if (step?.type !== "Digits") return step;
    const pattern = { Regex: step.individual_digits ? "\\p{N}" : "\\p{N}+" };
    return { type: "Split", pattern, behavior: "Isolated", invert: false };
  }

  // It gives a capital sigma another small form at the end of a word, and misses ideographs past U+FFFF.
  const ideographs = "[\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]";
  function byCharacter(step) {
    if (step?.type === "Sequence") return { ...step, normalizers: step.normalizers.map(byCharacter) };
    const first = [];
    if (step?.type === "Lowercase" || step?.lowercase) first.push({ pattern: { String: "\u03a3" }, content: "\u03c3" });
    if (step?.handle_chinese_chars) first.push({ pattern: { Regex: ideographs }, content: " $& " });
    return step && { type: "Sequence", normalizers: [...first.map((one) => ({ type: "Replace", ...one })), step] };
  }

  const file = JSON.parse(text);
  const steps = { pre_tokenizer: allDigits(file.pre_tokenizer), normalizer: byCharacter(file.normalizer) };
  const tokenizer = new Tokenizer({ ...file, ...steps }, { clean_up_tokenization_spaces: false });
  return {
    encode: (text, add_special_tokens) => JSON.stringify(tokenizer.encode(text, { add_special_tokens }).ids),
    decode(list, skip_special_tokens) {
      // A model's table may have more rows than there are tokens.
      const ids = JSON.parse(list).filter((id) => tokenizer.id_to_token(id) !== undefined);
      return ids.length ? tokenizer.decode(ids, { skip_special_tokens }) : "";
    },
  };
}
