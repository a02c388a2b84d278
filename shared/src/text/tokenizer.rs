use std::ops::Range;

use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{Model, NormalizedString, Normalizer, OffsetType, PreTokenizedString, PreTokenizer};

use super::{MAX_PIECES, Span, TextError, Word, overlapped, validate, words};

/// Uncased BERT WordPiece, applied to each shown word, so that a piece lies in exactly one.
#[derive(Clone)]
pub struct Tokenizer {
    model: WordPiece,
    unknown: u32,
    keeps_accents: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the vocabulary must list one word piece a line, [UNK] among them")]
pub struct VocabularyError;

/// A text's words and pieces. Every word has at least one piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    pub words: Vec<Span>,
    pub ids: Vec<u32>,
    pub pieces: Vec<Span>,
    pub pieces_of_word: Vec<Range<usize>>,
}

impl Tokenizer {
    /// A vocabulary that lists this piece spells its words with their accents.
    pub const KEEPS_ACCENTS: &str = "[ACCENTS]";
    const SAMPLE_WORDS: usize = 500;

    /// Reads the contents of a BERT `vocab.txt`.
    pub fn new(vocabulary: &str) -> Result<Self, VocabularyError> {
        let model = WordPiece::read_bytes(vocabulary.as_bytes())
            .and_then(|ids| WordPiece::builder().vocab(ids).build());
        let model = model.map_err(|_| VocabularyError)?;
        let unknown = model.token_to_id("[UNK]").ok_or(VocabularyError)?;
        Ok(Self { keeps_accents: model.token_to_id(Self::KEEPS_ACCENTS).is_some(), model, unknown })
    }

    /// The id of whatever the vocabulary cannot spell.
    pub fn unknown(&self) -> u32 {
        self.unknown
    }

    /// A piece as the vocabulary lists it.
    pub fn name(&self, id: u32) -> String {
        self.model.id_to_token(id).unwrap_or_default()
    }

    /// A word as a vocabulary must spell it to be found: in lower case, without accents.
    pub fn spelling(word: &str) -> String {
        spell(word, false)
    }

    /// The same for a vocabulary that [keeps accents](Self::KEEPS_ACCENTS).
    pub fn accented_spelling(word: &str) -> String {
        spell(word, true)
    }

    pub fn tokenize(&self, text: &str) -> Result<Tokens, TextError> {
        validate(text, &[])?;
        let mut tokens = Tokens::default();
        for word in words(text) {
            let first = tokens.ids.len();
            // Most words are in the vocabulary as they stand, and need no alignment table.
            let whole = word.text.is_ascii().then(|| Self::spelling(word.text));
            match whole.and_then(|whole| self.model.token_to_id(&whole)) {
                Some(id) => tokens.push(id, word.span),
                None => match self.split(word) {
                    Ok(pieces) if !pieces.is_empty() => {
                        pieces.into_iter().for_each(|(id, span)| tokens.push(id, span));
                    }
                    _ => tokens.push(self.unknown, word.span),
                },
            }
            if tokens.ids.len() > MAX_PIECES {
                return Err(TextError::TooManyPieces);
            }
            tokens.words.push(word.span);
            tokens.pieces_of_word.push(first..tokens.ids.len());
        }
        Ok(tokens)
    }

    /// Whether the vocabulary has few of the text's words whole, as with another language.
    /// A lone character of another script does not count: an English vocabulary lists many.
    pub fn is_unfamiliar(&self, text: &str) -> bool {
        let lettered = words(text).filter(|word| word.text.chars().any(char::is_alphabetic));
        let mut known = 0;
        let mut common = 0;
        let mut all = 0;
        for word in lettered.take(Self::SAMPLE_WORDS) {
            let spelling = Self::spelling(word.text.split(['\'', '’']).next().unwrap_or_default());
            let is_word = spelling.is_ascii() || spelling.chars().count() > 1;
            let id = self.model.token_to_id(&spelling).filter(|_| is_word);
            known += usize::from(id.is_some());
            common += usize::from(id.is_some_and(|id| (id as usize) < self.model.get_vocab_size() / 10));
            all += 1;
        }
        // Two rare English words are no evidence.
        let knows_few = (all > 2 || !text.is_ascii()) && 2 * known < all;
        // It also lists the short words of neighbouring languages, but far down: it runs from common to rare.
        knows_few || all > 4 && 5 * known < 4 * all && 5 * common < 2 * all
    }

    fn split(&self, word: Word) -> tokenizers::Result<Vec<(u32, Span)>> {
        let mut text = PreTokenizedString::from(word.text);
        text.normalize(|part| normalize(part, self.keeps_accents))?;
        BertPreTokenizer.pre_tokenize(&mut text)?;
        text.tokenize(|part| self.model.tokenize(part.get()))?;
        let encoding = text.into_encoding(None, 0, OffsetType::Char)?;
        let base = word.span.start.0;
        let spans = encoding.get_offsets().iter().map(|(from, to)| Span::new(base + from, base + to));
        Ok(encoding.get_ids().iter().copied().zip(spans).collect())
    }
}

fn spell(word: &str, keeps_accents: bool) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let mut normalized = NormalizedString::from(word);
    normalize(&mut normalized, keeps_accents).expect("this normalizer has no failing step");
    normalized.get().trim().into()
}

fn normalize(text: &mut NormalizedString, keeps_accents: bool) -> tokenizers::Result<()> {
    if keeps_accents {
        text.nfc();
    }
    let mut normalizer = BertNormalizer::default();
    normalizer.strip_accents = Some(!keeps_accents);
    normalizer.normalize(text)
}

impl Tokens {
    /// The rationale bits: a piece is marked if a highlight overlaps it.
    pub fn marks(&self, highlights: &[Span]) -> Vec<bool> {
        overlapped(&self.pieces, highlights)
    }

    /// A word's weight is the sum over its pieces.
    pub fn sum_by_word(&self, piece_weights: &[f32]) -> Vec<f32> {
        self.pieces_of_word.iter().map(|pieces| piece_weights[pieces.clone()].iter().sum()).collect()
    }

    /// Keeps the first `count` pieces, and the words that they are of.
    pub fn truncate(&mut self, count: usize) {
        self.ids.truncate(count);
        self.pieces.truncate(count);
        self.pieces_of_word.retain(|pieces| pieces.start < count);
        self.words.truncate(self.pieces_of_word.len());
        if let Some(last) = self.pieces_of_word.last_mut() {
            last.end = last.end.min(count);
        }
    }

    fn push(&mut self, id: u32, span: Span) {
        self.ids.push(id);
        self.pieces.push(span);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VOCABULARY: &str = "[UNK]\niyi\nama\nso\n##guk\ncafe\ndon\n'\nt\n!";

    fn tokenize(text: &str) -> Tokens {
        Tokenizer::new(VOCABULARY).unwrap().tokenize(text).unwrap()
    }

    fn pieces(text: &str) -> Vec<(&'static str, String)> {
        let tokens = tokenize(text);
        let name = |id: u32| VOCABULARY.lines().nth(id as usize).unwrap();
        let quote = |span: &Span| text.chars().take(span.end.0).skip(span.start.0).collect();
        tokens.ids.iter().zip(&tokens.pieces).map(|(&id, span)| (name(id), quote(span))).collect()
    }

    #[test]
    fn pieces_point_into_the_original_text() {
        let expected = [
            ("[UNK]", "👍🏽"),
            ("iyi", "İyi"),
            ("ama", "AMA"),
            ("so", "so"),
            ("##guk", "ğuk"),
            ("cafe", "Café"),
        ];
        assert_eq!(pieces("👍🏽 İyi AMA soğuk Café"), expected.map(|(id, quote)| (id, quote.into())));
    }

    #[test]
    fn a_vocabulary_with_accents_tells_them_apart_in_either_unicode_form() {
        let tokenizer = Tokenizer::new("[UNK]\n[ACCENTS]\nma\nmá\nmà").unwrap();
        let tokens = tokenizer.tokenize("ma MÁ ma\u{300} má").unwrap();
        assert_eq!(tokens.ids, [2, 3, 4, 3]);
        assert_eq!(tokens.marks(&[tokens.words[2]]), [false, false, true, false]);
    }

    #[test]
    fn a_word_that_normalises_to_nothing_still_has_a_piece() {
        assert_eq!(pieces("\u{301}"), [("[UNK]", "\u{301}".into())]);
    }

    #[test]
    fn marks_are_by_piece_and_weights_by_word() {
        let tokens = tokenize("don't soguk");
        assert_eq!(tokens.marks(&[Span::new(9, 10)]), [false, false, false, false, true]);
        assert_eq!(tokens.sum_by_word(&[1.0, 2.0, 4.0, 8.0, 16.0]), [7.0, 24.0]);
    }

    #[test]
    fn another_language_is_unfamiliar_even_if_its_characters_are_listed() {
        let tokenizer = Tokenizer::new("[UNK]\nso\ndon\ncafe\n清\n潔").unwrap();
        for (text, unfamiliar) in [
            ("清潔", true),
            ("חדר נקי 10/10", true),
            ("Don't, so zymurgic Café!", false),
            ("zymurgic", false),
            ("👍🏽", false),
        ] {
            assert_eq!(tokenizer.is_unfamiliar(text), unfamiliar, "{text}");
        }
    }

    #[test]
    fn a_language_whose_short_words_are_listed_as_rare_ones_is_unfamiliar() {
        let rare: String = (0..30).map(|number| format!("\nrare{number}")).collect();
        let tokenizer = Tokenizer::new(&format!("[UNK]\nthe\nwas{rare}\nder\nund\nwar")).unwrap();
        assert!(tokenizer.is_unfamiliar("Der Kellner war kalt und"));
        assert!(!tokenizer.is_unfamiliar("The zymurgic war was calamari"));
    }

    #[test]
    fn too_many_pieces_are_refused() {
        let tokenizer = Tokenizer::new(VOCABULARY).unwrap();
        assert_eq!(tokenizer.tokenize(&"!".repeat(MAX_PIECES + 1)), Err(TextError::TooManyPieces));
    }
}
