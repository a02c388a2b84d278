//! The files of Bao et al. (2018): `TASK.train`, `TASK.dev` and `TASK.test`. Their columns, by
//! position, are task, label, text, rationale, R2A's attention, oracle attention and frequency.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use r2a_files::folder_of;
use r2a_shared::text::Span;

use super::lines::plain_name;
use super::{Label, Needs, Place, Row};

pub struct File {
    task: String,
    /// The authors read no rationale from these, so theirs may hold anything.
    labels_only: bool,
    /// A target's training file may hold several tasks. In other files the authors ignore that column.
    mixes_tasks: bool,
}

impl File {
    pub fn named(path: &Path) -> Option<Self> {
        let name = plain_name(path);
        let split = name.rsplit_once('.')?.1;
        let folder = folder_of(path);
        let folder = plain_name(&folder.canonicalize().unwrap_or(folder.into()));
        let labels_only = folder == "oracle" || (folder == "target" && split != "train");
        let mixes_tasks = split == "train" && folder != "source" && folder != "oracle";
        let task = name.split('.').next()?.into();
        ["train", "dev", "test"].contains(&split).then_some(Self { task, labels_only, mixes_tasks })
    }

    /// Why such a file may seem empty.
    pub fn hint(&self) -> String {
        format!(
            ": a file of this name is read as Bao et al.'s, whose lines are the task \"{}\", a label and a text, in that order, unquoted and with tabs between",
            self.task
        )
    }

    /// `None` for the header, and for a row of another task.
    pub fn parse(&self, line: &str, place: &Place, needs: Needs, begun: bool) -> Result<Option<Row>> {
        if self.task.ends_with("unlabeled") {
            return Ok(Some(Row::new(place, line.into())));
        }
        let columns: Vec<_> = line.split('\t').collect();
        let is_ours = columns[0].trim().to_lowercase() == self.task;
        if !begun && !is_ours && !columns.get(1).is_some_and(|label| label.contains(char::is_numeric)) {
            return Ok(None);
        }
        let [_, label, text, ..] = columns[..] else {
            bail!("expected a task, a label and a text, with tabs between them");
        };
        if self.mixes_tasks && !is_ours {
            return Ok(None);
        }
        let mut row = Row::new(place, text.into());
        if needs >= Needs::Labels {
            row.label =
                Some(Label::number(label).with_context(|| format!("the label \"{label}\" is not a number"))?);
        }
        if needs >= Needs::Highlights && !self.labels_only {
            let tokens = tokens(text);
            let column = |index: usize, name: &str| {
                let column = columns.get(index).filter(|column| !column.trim().is_empty());
                column
                    .map(|column| by_token(column, &tokens).with_context(|| format!("in the {name}")))
                    .transpose()
            };
            row.rationales = column(3, "rationale")?.map(|bits| highlights(&bits));
            row.oracle_attention = column(5, "oracle attention")?
                .filter(|weights| weights.iter().any(|&(_, weight)| weight > 0.0));
        }
        Ok(Some(row))
    }
}

fn tokens(text: &str) -> Vec<Span> {
    let mut start = 0;
    let spans = text.split(' ').map(|token| {
        let span = Span::new(start, start + token.chars().count());
        start = span.end.0 + 1;
        span
    });
    spans.filter(|span| span.start < span.end).collect()
}

fn by_token(column: &str, tokens: &[Span]) -> Result<Vec<(Span, f32)>> {
    let number = |entry: &str| {
        let number = entry.parse().ok().filter(|number| (0.0..=1.0).contains(number));
        number.with_context(|| format!("\"{entry}\" is not a number from 0 to 1"))
    };
    let numbers = column.split_whitespace().map(number).collect::<Result<Vec<f32>>>()?;
    ensure!(numbers.len() == tokens.len(), "there are {} entries for {} tokens", numbers.len(), tokens.len());
    Ok(tokens.iter().copied().zip(numbers).collect())
}

fn highlights(bits: &[(Span, f32)]) -> Vec<Span> {
    let runs = bits.chunk_by(|a, b| (a.1 > 0.5) == (b.1 > 0.5)).filter(|run| run[0].1 > 0.5);
    runs.map(|run| Span { start: run[0].0.start, end: run[run.len() - 1].0.end }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading::parse_file;

    fn parse(name: &str, lines: &str) -> Result<Vec<Row>> {
        parse_file(name, format!("task\tlabel\ttext\trationale\r\n{lines}").as_bytes(), Needs::Labels)
    }

    #[test]
    fn bits_become_spans_and_other_tasks_are_skipped() {
        let lines = "beer1\t0\tflat\nBeer0\t1.0\ta café  au lait head\t0 0.9 1 0.2 1.0\t0 0 0 0 0\t0 .5 0 0 .25\r\nbeer0\t0\tdull";
        let rows = parse("target/beer0.pred_att.gold_att.train", lines).unwrap();
        assert_eq!(rows[0].rationales, Some(vec![Span::new(2, 10), Span::new(16, 20)]));
        assert_eq!(rows[0].oracle_attention.as_ref().unwrap()[4], (Span::new(16, 20), 0.25));
        assert_eq!(rows[0].label, Some(Label::Number(1.into())));
        assert_eq!((rows.len(), &rows[1].id, &rows[1].rationales), (2, &"2".into(), &None));
    }

    #[test]
    fn zeros_are_no_oracle_and_test_files_give_labels_alone() {
        let rows = parse("beer0.train", "beer0\t1\ta b\t1 0\t0 0\t0 0\t0.5 0").unwrap();
        assert_eq!(rows[0].oracle_attention, None);
        assert_eq!(parse("target/beer0.test", "0\t1\ta b\t0").unwrap()[0].rationales, None);
    }

    #[test]
    fn unlabelled_files_have_no_header() {
        let rows = parse_file("hotel_unlabeled.train", b"one review\nanother\n", Needs::Text).unwrap();
        assert_eq!((rows.len(), rows[0].text.as_str()), (2, "one review"));
    }

    #[test]
    fn a_broken_file_is_named_with_its_cause() {
        for (lines, cause) in [
            ("beer0\t1\ta b\t1", "line 2: in the rationale: there are 1 entries for 2 tokens"),
            ("beer0\t0,6\ta", "line 2: the label \"0,6\" is not a number"),
            ("beer0\t1\ta\nrest of the text", "line 3: expected a task, a label and a text"),
            ("beer0,1,a", "unquoted and with tabs between"),
        ] {
            let message = format!("{:#}", parse("beer0.train", lines).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
