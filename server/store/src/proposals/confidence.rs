//! A column of confidences: fractions, or per cents.

use anyhow::{Context, Result, ensure};

/// A cell's number, before the whole column has shown what it counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Confidence {
    Fraction(f32),
    Bare(f32),
}

impl Confidence {
    /// `None` for a blank.
    pub fn read(cell: &str) -> Result<Option<Self>> {
        let cell = cell.trim();
        if cell.is_empty() || ["na", "n/a", "#n/a", "nan", "null", "none"].contains(&&cell.to_lowercase()[..])
        {
            return Ok(None);
        }
        let number = cell.trim_end_matches('%').trim_end().replace(',', ".").parse::<f32>().ok();
        let number = number.filter(|number| (0.0..=100.0).contains(number)).with_context(|| {
            format!("the confidence {cell:.40?} is not from 0 to 1, or a per cent; the confidence column can be none")
        })?;
        Ok(Some(if cell.ends_with('%') { Self::Fraction(number / 100.0) } else { Self::Bare(number) }))
    }

    /// What the column's bare numbers are divided by.
    pub fn scale(column: impl Iterator<Item = Self>) -> Result<f32> {
        let bare = column.filter_map(|own| if let Self::Bare(number) = own { Some(number) } else { None });
        let (highest, has_fractions) = bare.fold((0.0f32, false), |(highest, has_fractions), number| {
            (highest.max(number), has_fractions || number > 0.0 && number < 1.0)
        });
        ensure!(
            highest <= 1.0 || highest > 10.0,
            "the highest confidence is {highest}, so they seem to be ratings; give them from 0 to 1, or as per cents"
        );
        ensure!(
            highest <= 1.0 || !has_fractions,
            "some confidences are under 1 and one is {highest}; give them all from 0 to 1, or write per cents with %"
        );
        Ok(if highest <= 1.0 { 1.0 } else { 100.0 })
    }

    pub fn fraction(self, scale: f32) -> f32 {
        match self {
            Self::Fraction(fraction) => fraction,
            Self::Bare(number) => number / scale,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(cells: &[&str]) -> Result<Vec<f32>> {
        let read: Vec<_> = cells.iter().map(|cell| Confidence::read(cell)).collect::<Result<_>>()?;
        let scale = Confidence::scale(read.iter().flatten().copied())?;
        Ok(read.into_iter().flatten().map(|own| own.fraction(scale)).collect())
    }

    #[test]
    fn every_spelling_gives_the_same_fractions_and_an_unclear_one_is_refused() {
        for cells in [["0.5", "1", ""], ["0,5", "1.0", "NA"], ["50", "100", " "], ["50 %", "100%", "nan"]] {
            assert_eq!(column(&cells).unwrap(), [0.5, 1.0], "{cells:?}");
        }
        for (cells, cause) in [
            (["3", "5"], "ratings"),
            (["0.9", "90"], "under 1"),
            (["high", "1"], "\"high\""),
            (["-0.1", "1"], "from 0"),
        ] {
            assert!(column(&cells).unwrap_err().to_string().contains(cause), "{cells:?}");
        }
    }
}
