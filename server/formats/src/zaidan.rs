//! The movie reviews of Zaidan et al. (2007): a file for each review, in the folders
//! `withRats_{pos,neg}` and `noRats_{pos,neg}`, with rationales between tags such as `<POS>` and `</POS>`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use r2a_files::entries;
use r2a_shared::text::{self, Span};

use super::lines::{self, plain_name};
use super::{Label, Place, Row};

pub fn is_corpus(folder: &Path) -> bool {
    entries(folder).is_ok_and(|entries| entries.iter().any(|entry| plain_name(entry) == "withrats_pos"))
}

/// The reviews of these folds. A review's fold is the first of the three digits in its name.
pub fn read(folder: &Path, folds: RangeInclusive<usize>) -> Result<Vec<Row>> {
    let mut reviews = BTreeMap::new();
    for part in entries(folder)? {
        let (tagged, label) = match plain_name(&part).as_str() {
            "withrats_pos" => (true, "positive"),
            "withrats_neg" => (true, "negative"),
            "norats_pos" => (false, "positive"),
            "norats_neg" => (false, "negative"),
            _ => continue,
        };
        for file in entries(&part)? {
            let name = plain_name(&file);
            let Some(stem) = name.strip_suffix(".txt").filter(|stem| !stem.starts_with('.')) else {
                continue;
            };
            let number = stem.rsplit('_').next().and_then(|number| number.parse().ok());
            let number: usize = (number.filter(|&number| number < 1000))
                .with_context(|| format!("{} is not named like posR_123.txt", file.display()))?;
            // A review may be there both with its tags and without.
            if folds.contains(&(number / 100)) && (tagged || !reviews.contains_key(&(number, label))) {
                reviews.insert((number, label), (file, tagged));
            }
        }
    }
    ensure!(!reviews.is_empty(), "{} has no reviews in folds {folds:?}", folder.display());
    reviews.into_iter().map(|((_, label), (file, tagged))| review(file, label, tagged)).collect()
}

fn review(file: PathBuf, label: &str, tagged: bool) -> Result<Row> {
    let lines = lines::open(&file)?.map(|line| Ok(line?.1)).collect::<Result<Vec<_>>>()?;
    let id = file.file_stem().unwrap_or_default().to_string_lossy().into();
    let place = Place::line(file.into(), 1);
    let (text, spans) = strip_tags(&lines.join(" ")).with_context(|| place.clone())?;
    text::validate(&text, &spans).with_context(|| place.clone())?;
    let rationales = (tagged || !spans.is_empty()).then_some(spans);
    Ok(Row { id, label: Some(Label::Text(label.into())), rationales, ..Row::new(&place, text) })
}

/// The tags must go, for they give the label away.
fn strip_tags(review: &str) -> Result<(String, Vec<Span>)> {
    let mut tokens = Vec::new();
    let mut spans = Vec::new();
    let mut next = 0;
    let mut open = Vec::new();
    for token in review.split_whitespace() {
        match token.to_ascii_uppercase().as_str() {
            "<POS>" | "<NEG>" => open.push(next),
            "</POS>" | "</NEG>" => {
                let start = open.pop().with_context(|| format!("{token} closes no tag"))?;
                spans.extend((start < next).then(|| Span::new(start, next - 1)));
            }
            other => {
                let has_tag = other.contains("POS>") || other.contains("NEG>");
                ensure!(!has_tag, "the tag in \"{token}\" needs a space on each side");
                next += token.chars().count() + 1;
                tokens.push(token);
            }
        }
    }
    ensure!(open.is_empty(), "a tag is never closed");
    Ok((tokens.join(" "), spans))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_become_spans_and_leave_the_text() {
        let (text, spans) =
            strip_tags("<NEG> so cliché </NEG> , <NEG> </NEG> and <neg> long </NEG>\n").unwrap();
        assert_eq!(
            (text.as_str(), spans),
            ("so cliché , and long", vec![Span::new(0, 9), Span::new(16, 20)])
        );
        assert!(["<POS> fun", "fun </POS>", "<POS>fun </POS>"].iter().all(|bad| strip_tags(bad).is_err()));
    }
}
