//! The beer reviews of Lei et al. (2016), such as `reviews.aspect1.train.txt.gz`: a rating for each
//! aspect, a tab, then the text.

use std::path::Path;

use anyhow::{Context, Result};

use super::lines::plain_name;
use super::{Label, Place, Row};

pub struct File {
    /// Which rating is the label. Without one in its name, the file is unlabelled text.
    aspect: Option<usize>,
}

impl File {
    pub fn named(path: &Path) -> Option<Self> {
        let name = plain_name(path);
        let name = name.strip_prefix("reviews.")?.strip_suffix(".txt")?;
        Some(Self { aspect: name.split('.').find_map(|part| part.strip_prefix("aspect")?.parse().ok()) })
    }

    pub fn parse(&self, line: &str, place: &Place) -> Result<Row> {
        let (ratings, text) = line.split_once('\t').filter(|(_, text)| !text.contains('\t')).context(
            "a file of this name is read as Lei et al.'s, whose lines are ratings, a tab and the text",
        )?;
        let rating = |aspect| {
            let rating = ratings.split_whitespace().nth(aspect).and_then(Label::number);
            rating.with_context(|| format!("\"{ratings}\" has no number for aspect {aspect}"))
        };
        Ok(Row { label: self.aspect.map(rating).transpose()?, ..Row::new(place, text.into()) })
    }
}

#[cfg(test)]
mod tests {
    use crate::Needs;
    use crate::reading::parse_file;

    #[test]
    fn the_name_says_which_rating_is_the_label() {
        let label = |name| {
            let rows = parse_file(name, b"0.9 0.4 0.7\tpours hazy .\n", Needs::Labels);
            rows.map(|rows| rows[0].label.as_ref().map(ToString::to_string))
        };
        assert_eq!(label("reviews.aspect1.train.txt").unwrap(), Some("0.4".into()));
        assert_eq!(label("reviews.260k.train.txt").unwrap(), None);
        assert!(label("reviews.aspect3.heldout.txt").is_err());
    }

    #[test]
    fn other_rows_and_columns_are_never_taken_for_text() {
        for (file, cause) in
            [("0.9\thazy\r0.1\tflat\r", "carriage return"), ("0.9\thazy\tnote", "a tab and the text")]
        {
            let error = parse_file("reviews.aspect0.train.txt", file.as_bytes(), Needs::Labels).unwrap_err();
            assert!(format!("{error:#}").contains(cause), "{error:#}");
        }
    }
}
