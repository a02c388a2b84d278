const WORDS = "the soup was cold but our host is very kind and quick with a lovely bitter beer".split(" ");

/** A text of 40 words, different for each row. */
export function review(row: number): string {
  const words = Array.from({ length: 39 }, (_, word) => WORDS[((row + 3) * (word + 7)) % WORDS.length]);
  return `${words.join(" ")} ${row}`;
}

/** Ten words, each of them one piece. Repeated, it is the hardest case: one mark changes a frequency all through the text. */
export const SENTENCE = "the soup was cold but our host was very kind ";
