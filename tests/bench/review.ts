const WORDS = "the soup was cold but our host is very kind and quick with a lovely bitter beer".split(" ");

/** A text of 40 words, different for each row. */
export function review(row: number): string {
  const words = Array.from({ length: 39 }, (_, word) => WORDS[((row + 3) * (word + 7)) % WORDS.length]);
  return `${words.join(" ")} ${row}`;
}
