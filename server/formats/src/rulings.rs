//! The owner's rulings on answers. Every route from annotations to a classifier applies them here.

use std::collections::HashMap;

use super::{Details, Label, Row};

/// Leaves out excluded annotators' answers, and those that differ from their text's settled label.
#[derive(Default)]
pub struct Rulings {
    left_out: usize,
    /// For each settled text, by id and text, its place in `unsupported`.
    places: HashMap<(Option<String>, String), usize>,
    /// A settled text with its label alone, until an answer agrees with it.
    unsupported: Vec<Option<Row>>,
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
        let mut is_kept = row.details.excluded != Some(true);
        if let Some(settled) = row.details.settled_label.clone().map(Label::Text) {
            is_kept &= row.label.as_ref().is_some_and(|label| label.is_same_class(&settled));
            let place = *self.places.entry((row.id_text(), row.text.clone())).or_insert_with(|| {
                // A highlight explains its own label, so it says nothing of this one.
                let rationales = None;
                let annotator = None;
                let details = Details::default();
                self.unsupported.push(Some(Row {
                    label: Some(settled),
                    rationales,
                    annotator,
                    details,
                    ..row.clone()
                }));
                self.unsupported.len() - 1
            });
            self.unsupported[place].take_if(|_| is_kept);
        }
        self.left_out += usize::from(!is_kept);
        is_kept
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
}
