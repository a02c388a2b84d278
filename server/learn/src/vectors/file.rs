//! Word vectors in the text format of fastText, GloVe and word2vec: a word and its values on each line.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use r2a_formats::{Place, lines};
use r2a_shared::lexicon::Lexicon;
use r2a_shared::text::Tokenizer;

use super::MAX_WIDTH;

/// These files list the most common words first. By default, so many are kept.
pub const COMMON_WORDS: usize = 50_000;

/// A mistyped file of this name should not be asked of a model hub.
pub fn is_named_so(path: &Path) -> bool {
    [".vec", ".txt"].iter().any(|ending| lines::plain_name(path).ends_with(ending))
}

/// The vectors of the file's first words. Any other word gets zeros: a bundle is shared, and a vocabulary
/// that followed the training texts would list their rare words.
pub fn lexicon_of(file: &Path, common_words: usize) -> Result<Lexicon> {
    let is_packed = [".bin", ".zip"].iter().any(|ending| lines::plain_name(file).ends_with(ending));
    ensure!(!is_packed, "only the text format is read, such as fastText's .vec or an unzipped GloVe .txt");
    parse(lines::open(file)?, common_words)
}

fn parse(lines: impl Iterator<Item = Result<(Place, String)>>, common_words: usize) -> Result<Lexicon> {
    let mut vocabulary = String::from("[UNK]");
    let mut kept = HashSet::new();
    let mut vectors = Vec::new();
    let mut promised = None;
    let mut listed = 0;
    let mut width = 0;
    for line in lines {
        let (place, line) = line?;
        let fields: Vec<_> = line.split_ascii_whitespace().collect();
        if width == 0 {
            (promised, width) = match fields.iter().map(|field| field.parse().ok()).collect::<Vec<_>>()[..] {
                [Some(count), Some(width)] => (Some(count), width),
                _ => (None, fields.len() - 1),
            };
            ensure!(
                (1..=MAX_WIDTH).contains(&width),
                "{place}: expected a word and 1 to {MAX_WIDTH} numbers, with spaces between them"
            );
            vectors.resize(width, 0.0);
            if promised.is_some() {
                continue;
            }
        }
        listed += 1;
        let values = match fields.len().checked_sub(width) {
            Some(1) => &fields[1..],
            // GloVe has a few words with spaces inside, which no text's word can match.
            Some(parts @ 2..) if fields[parts - 1].parse::<f32>().is_err() => continue,
            Some(0) if line.starts_with(' ') => continue,
            _ => bail!("{place}: there are {} values, and the first line makes it {width}", fields.len() - 1),
        };
        let word = Tokenizer::spelling(fields[0]);
        // The tokenizer would take "##s" for the end of a word.
        let is_word = !word.is_empty() && !word.starts_with("##") && !word.contains(char::is_whitespace);
        if is_word && kept.len() < common_words && !kept.contains(&word) {
            for value in values {
                let number = value.parse().ok().filter(|number: &f32| number.abs() < 1e4);
                vectors.push(number.with_context(|| format!("{place}: \"{value}\" is not a usable number"))?);
            }
            vocabulary.extend(["\n", &word]);
            kept.insert(word);
        }
    }
    if let Some(promised) = promised.filter(|&promised| promised != listed) {
        bail!(
            "the first line promises {promised} words, and there are {listed}; if the file was cut on purpose, remove that line"
        );
    }
    ensure!(!kept.is_empty(), "the file has no vectors");
    Ok(Lexicon::new(vocabulary, &vectors)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lexicon(file: &str) -> Result<Lexicon> {
        parse(lines::read(file.as_bytes(), Path::new("f.vec").into()), 2)
    }

    #[test]
    fn both_formats_keep_the_first_words() {
        let glove = "The 1 0\nthe 5 5\n. . . 3 3\nCafé 0 -2 \r\nrare 2 2\n";
        for file in [glove.into(), format!("5 2\n{glove}")] {
            let lexicon = lexicon(&file).unwrap();
            let ids = lexicon.tokenizer.tokenize("the rare CAFÉ").unwrap().ids;
            assert_eq!(lexicon.embed(&ids), [1.0, 0.0, 0.0, 0.0, 0.0, -2.0]);
        }
    }

    #[test]
    fn a_broken_file_is_named_with_its_cause() {
        for (file, cause) in [
            ("a 1 0\nb 1", "line 2: there are 1 values, and the first line makes it 2"),
            ("a 1 0\nb 1 0 1", "line 2: there are 3 values"),
            ("a 0,5 1", "\"0,5\" is not a usable number"),
            ("a NaN 1", "\"NaN\" is not a usable number"),
            ("3 2\na 1 0", "promises 3 words, and there are 1"),
            ("a,1,0", "with spaces between them"),
            ("", "no vectors"),
        ] {
            let message = format!("{:#}", lexicon(file).err().unwrap());
            assert!(message.contains(cause), "{message}");
        }
    }
}
