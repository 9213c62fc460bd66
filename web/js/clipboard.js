// Copies a field's text. Where the browser refuses, the field is shown and selected, for copying by hand.
export async function copyFrom(field) {
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    field.hidden = false;
    field.focus();
    field.select();
    field.scrollTo(0, 0);
    return false;
  }
}
