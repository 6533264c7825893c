const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this finds
const SPECIAL = /[&<>"\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g;

/** Text for an element or a double-quoted attribute. Characters that hide or reorder text become visible. */
export function escapeHtml(text: string): string {
  if (text.search(SPECIAL) === -1) return text;
  return text.replace(SPECIAL, (character) => {
    const code = character.charCodeAt(0);
    return ENTITIES[character] ?? (code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd');
  });
}
