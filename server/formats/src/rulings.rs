//! The owner's rulings on answers. Every route from annotations to a classifier applies them here.

use r2a_shared::text::joined;
use std::collections::HashMap;

use super::{Details, Label, Labels, Row, fold};

/// Leaves out excluded annotators' answers, and those that differ from their text's settled label.
#[derive(Default)]
pub struct Rulings {
    left_out: usize,
    /// For each settled answer, by id, text and question, its place in `unsupported`.
    places: HashMap<(Option<String>, String, Option<String>), usize>,
    /// The rows of each settled answer, until an annotator's row stands for it.
    unsupported: Vec<Vec<Row>>,
}

/// A row for each settled label, or one that says that none applies. They are nobody's, and have no highlights.
fn settled_rows(row: &Row, settled: &Labels) -> Vec<Row> {
    let bare =
        Row { label: None, rationales: None, annotator: None, details: Details::default(), ..row.clone() };
    let labelled = |label: &String| Row { label: Some(Label::Text(label.clone())), ..bare.clone() };
    if settled.all().is_empty() { vec![bare] } else { settled.all().iter().map(labelled).collect() }
}

impl Rulings {
    /// Applies them to all of a file's rows, and says what that left out.
    pub fn apply(rows: Vec<Row>) -> (Vec<Row>, Option<String>) {
        let mut rulings = Self::default();
        let mut kept: Vec<_> = rows.into_iter().filter(|row| rulings.keeps(row)).collect();
        let note = Self::note(rulings.left_out);
        kept.extend(rulings.into_unsupported());
        (kept, note)
    }

    /// Whether a classifier may learn from this row. A text's rows may come in any order.
    pub fn keeps(&mut self, row: &Row) -> bool {
        let mut agrees = row.details.excluded != Some(true);
        let mut is_replaced = false;
        if let Some(settled) = &row.details.settled_label {
            let key = (row.id_text(), row.text.clone(), row.question.as_deref().map(fold));
            let place = *self.places.entry(key).or_insert_with(|| {
                self.unsupported.push(settled_rows(row, settled));
                self.unsupported.len() - 1
            });
            let is_same =
                |settled: &Label| row.label.as_ref().is_some_and(|label| label.is_same_class(settled));
            let is_settled = settled.all().iter().any(|label| is_same(&Label::Text(label.clone())));
            agrees &= is_settled || settled.all().is_empty() && row.label.is_none();
            // One person's rows may be only part of a settled set, so the set takes their highlights and their place.
            is_replaced = matches!(settled, Labels::Many(_));
            let rows = &mut self.unsupported[place];
            if agrees && !is_replaced {
                rows.clear();
            } else if let Some(spans) = row.rationales.as_ref().filter(|_| agrees)
                && let Some(own) = rows.iter_mut().find(|own| own.label.as_ref().is_some_and(is_same))
            {
                own.rationales =
                    Some(joined([own.rationales.take().unwrap_or_default(), spans.clone()].concat()));
            }
        }
        self.left_out += usize::from(!agrees);
        agrees && !is_replaced
    }

    /// How many rows have not been kept.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// A row for each settled label that no kept answer has.
    pub fn into_unsupported(self) -> impl Iterator<Item = Row> {
        self.unsupported.into_iter().flatten()
    }

    /// What to tell the user, if any rows were left out.
    pub fn note(left_out: usize) -> Option<String> {
        (left_out > 0).then(|| format!("answers left out, as excluded workers' or overruled: {left_out}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Needs;
    use crate::reading::parse_file;

    #[test]
    fn rulings_hold_in_a_sheet_that_has_been_sorted_and_saved_again() {
        let file = "id,text,label,annotator,excluded,settled_label,r2a_format\n\
            1,a,bad,ann,,Good,1\n2,b,bad,ann,,good,1\n3,c,bad,ann,FALSE,,1\n\
            1,a,good,bob,,Good,1\n2,b,good,cy,TRUE,good,1\n3,c,good,cy,TRUE,,1\n";
        let (rows, note) = Rulings::apply(parse_file("f.csv", file.as_bytes(), Needs::Labels).unwrap());
        let shown = |row: &Row| format!("{} {} {:?}", row.text, row.required_label().unwrap(), row.annotator);
        let expected = [r#"c bad Some("ann")"#, r#"a good Some("bob")"#, "b good None"];
        assert_eq!(rows.iter().map(shown).collect::<Vec<_>>(), expected);
        assert!(note.unwrap().ends_with(": 4"));
    }

    #[test]
    fn a_settled_set_is_one_answer_with_the_highlights_of_those_who_had_its_labels() {
        let row = |label: &str, annotator: &str, span: [usize; 2]| {
            let row = serde_json::json!({
                "text": "a b c", "question": "q", "question_kind": "many", "r2a_format": 2, "settled_label": ["x", "y"],
                "label": label, "annotator": annotator, "rationales": [span],
            });
            format!("{row}\n")
        };
        let file = [row("x", "ann", [0, 1]), row("z", "ann", [2, 3]), row("X", "bob", [4, 5])].concat();
        let (rows, note) = Rulings::apply(parse_file("f", file.as_bytes(), Needs::Labels).unwrap());
        let shown: Vec<_> =
            rows.iter().map(|row| serde_json::json!([row.label, row.annotator, row.rationales])).collect();
        assert_eq!(
            shown,
            [serde_json::json!(["x", null, [[0, 1], [4, 5]]]), serde_json::json!(["y", null, null])]
        );
        assert!(note.unwrap().ends_with(": 1"));
    }
}
