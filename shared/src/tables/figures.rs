//! An evaluation, shares and agreement, in words.

use super::Table;
use crate::api::{
    CoderAgreement, ConfusionCell, Evaluation, Kappa, LabelAgreement, QuestionFigures, SampleSize, Share,
    Shares,
};

/// A ratio over fewer texts than this is not shown.
pub const FEW_CASES: u64 = 5;

/// With more labels, a confusion matrix becomes a list of its commonest mistakes, of at most this many.
const MATRIX_LABELS: usize = 15;
const TOO_FEW: &str = "too few to say";

/// One only where a whole number would hide much, near 0 and 100.
fn decimals(share: f64) -> usize {
    usize::from(share.min(1.0 - share) < 0.095 && share.fract() != 0.0)
}

pub fn percent(share: f64) -> String {
    format!("{:.*}%", decimals(share), 100.0 * share)
}

/// Such as "37% (20 to 56)".
pub fn with_interval(share: f64, [low, high]: [f64; 2]) -> String {
    let shows_width = |&digits: &usize| 100.0 * (high - low) * 10f64.powi(digits as i32) >= 2.0;
    let digits = (decimals(share)..6).find(shows_width).unwrap_or(6);
    format!("{:.digits$}% ({:.digits$} to {:.digits$})", 100.0 * share, 100.0 * low, 100.0 * high)
}

fn ratio(cases: u64, share: f64, interval: [f64; 2]) -> String {
    if cases < FEW_CASES { TOO_FEW.into() } else { with_interval(share, interval) }
}

impl Evaluation {
    pub fn summary(&self) -> String {
        format!(
            "Over {} texts, its accuracy is {}. Always giving the commonest answer scores {}.",
            self.texts,
            with_interval(self.accuracy, self.accuracy_interval),
            percent(self.baseline)
        )
    }

    /// Over the labels that people gave.
    pub fn mean_f1(&self) -> f64 {
        let given = self.classes.values().filter(|class| class.support > 0);
        given.clone().map(|class| class.f1).sum::<f64>() / given.count().max(1) as f64
    }

    pub fn class_table(&self) -> Table {
        let caption = "Recall is how many of a label's texts it finds, and precision how often it is right when it gives that label. In brackets are 95% intervals.";
        let mut table = Table::new(caption, "Label", ["Texts", "Recall", "Precision", "F1"]);
        for label in &self.labels {
            let class = &self.classes[label];
            let cells = [
                class.support.to_string(),
                ratio(class.support, class.recall, class.recall_interval),
                ratio(class.predicted, class.precision, class.precision_interval),
                ratio(class.support, class.f1, class.f1_interval),
            ];
            table.push(label, cells);
        }
        table
    }

    /// With the cell that each of its figures counts.
    pub fn confusion_table(&self) -> (Table, Vec<Vec<ConfusionCell>>) {
        let cell = |people: Option<&String>, classifier: Option<&String>| ConfusionCell {
            people: people.cloned(),
            classifier: classifier.cloned(),
        };
        let labels = self.labels.iter();
        let (mut table, rows): (_, Vec<(String, Vec<_>)>) = if self.is_any_of {
            let row = |label: &String| {
                (
                    label.clone(),
                    vec![cell(Some(label), Some(label)), cell(Some(label), None), cell(None, Some(label))],
                )
            };
            (
                Table::new("Texts for each label.", "Label", ["Found", "Missed", "Given wrongly"]),
                labels.map(row).collect(),
            )
        } else if self.labels.len() <= MATRIX_LABELS {
            let row = |label: &String| {
                (label.clone(), self.labels.iter().map(|given| cell(Some(label), Some(given))).collect())
            };
            (
                Table::new(
                    "Texts by people's label, in rows, and the classifier's, in columns.",
                    "People",
                    &self.labels,
                ),
                labels.map(row).collect(),
            )
        } else {
            let mut mistakes: Vec<_> =
                self.confusion.iter().filter(|own| own.cell.people != own.cell.classifier).collect();
            mistakes.sort_by_key(|own| std::cmp::Reverse(own.texts));
            let name = |label: &Option<String>| label.clone().unwrap_or_default();
            let row = |cell: &ConfusionCell| {
                (format!("{} → {}", name(&cell.people), name(&cell.classifier)), vec![cell.clone()])
            };
            let rows = mistakes.iter().take(MATRIX_LABELS).map(|own| row(&own.cell)).collect();
            (Table::new("The commonest mistakes.", "People → classifier", ["Texts"]), rows)
        };
        let count = |cell: &ConfusionCell| {
            self.confusion.iter().find(|own| own.cell == *cell).map_or(0, |own| own.texts)
        };
        rows.iter()
            .for_each(|(name, cells)| table.push(name, cells.iter().map(|cell| count(cell).to_string())));
        (table, rows.into_iter().map(|(_, cells)| cells).collect())
    }

    pub fn threshold_table(&self) -> Table {
        let caption = "If the classifier labels only what it is sure of, and people do the rest.";
        let mut table =
            Table::new(caption, "At least so sure", ["Texts that it labels", "Wrong among those"]);
        for level in &self.thresholds {
            let error = ratio(level.texts, level.error, level.error_interval);
            table.push(format!("{:.0}%", 100.0 * level.confidence), [percent(level.share), error]);
        }
        table
    }
}

impl QuestionFigures {
    /// The proposers beside the classifier, if there are any.
    pub fn proposal_table(&self) -> Option<Table> {
        let caption = "Each against people's answers in the random sample. A proposer is scored on the texts that it has labelled.";
        let mut table = Table::new(caption, "Labels from", ["Texts", "Accuracy", "Mean F1", "In words"]);
        let proposers = self.proposals.iter().map(|own| (&own.proposer[..], &own.evaluation));
        for (name, own) in self.evaluation.iter().map(|own| ("The classifier", own)).chain(proposers) {
            let f1 = if own.texts < FEW_CASES { TOO_FEW.into() } else { percent(own.mean_f1()) };
            let accuracy = ratio(own.texts, own.accuracy, own.accuracy_interval);
            table.push(name, [own.texts.to_string(), accuracy, f1, own.headline.clone()]);
        }
        (!self.proposals.is_empty()).then_some(table)
    }
}

impl SampleSize {
    /// Such as "400 randomly drawn texts".
    pub fn in_words(&self) -> String {
        match (self.answered - self.in_full, self.in_full) {
            (1, 0) => "1 randomly drawn text".into(),
            (drawn, 0) => format!("{drawn} randomly drawn texts"),
            (0, all) => format!("all {all} texts"),
            (drawn, all) => format!(
                "{drawn} randomly drawn texts, and all {all} texts of the uploads that were coded in full"
            ),
        }
    }

    /// What a reader of the figures must know.
    pub fn cautions(&self) -> Vec<String> {
        let cautions = [
            (
                self.skipped,
                "Drawn texts that were only skipped",
                "The intervals of shares allow them any label, and narrow once they are answered.",
            ),
            (
                self.later_texts,
                "Texts that came after the sample was drawn",
                "No figure speaks for them until some are annotated and the classifier is trained again, so the intervals of shares allow them any label.",
            ),
            (
                self.answered_since,
                "Drawn texts answered since the classifier was trained",
                "Train again to use them.",
            ),
        ];
        let cautions = cautions.into_iter().filter(|(count, ..)| *count > 0);
        cautions.map(|(count, what, effect)| format!("{what}: {count}. {effect}")).collect()
    }
}

impl Share {
    pub fn in_words(&self) -> String {
        ratio(self.sampled, self.share, [self.low, self.high])
    }

    /// About how many more random texts would bring the interval within `margin` of the share, given that the whole sample has `sampled`.
    pub fn more_texts(&self, margin: f64, sampled: u64) -> Option<u64> {
        if self.high - self.low <= 2.0 * margin {
            return Some(0);
        }
        let worth = Some(self.worth as f64).filter(|_| self.sampled >= FEW_CASES && sampled > 0)?;
        let share = (worth * self.share + 1.0) / (worth + 2.0);
        // The second term is what an exact interval needs beyond a normal one.
        let needed = 1.96f64.powi(2) * share * (1.0 - share) / margin.powi(2) + 1.0 / margin;
        // Otherwise the width is that of skipped or later texts, which more of the same would not mend.
        (needed > worth).then(|| ((needed / worth - 1.0) * sampled as f64).ceil() as u64)
    }
}

impl Shares {
    /// Those of all the groups.
    pub fn rows(&self) -> u64 {
        self.lines.iter().filter(|line| line.label == self.lines[0].label).map(|line| line.rows).sum()
    }

    /// `margin` is the precision that is wanted, as a fraction.
    pub fn table(&self, margin: f64) -> Table {
        let how = match &self.proposer {
            Some(name) => format!("from the proposals of {name}, corrected for their errors"),
            None if self.uses_classifier => "corrected for the classifier's errors".into(),
            None => "from people's labels alone".into(),
        };
        let rows = self.rows();
        let caption = format!(
            "Shares of the {rows} rows that have a text, {how}, with 95% intervals. They come from {}.",
            self.sample.in_words()
        );
        let more = format!("More texts for ±{} points", (1000.0 * margin).round() / 10.0);
        let columns = ["Share", "Rows, about", "Coded texts", "Worth so many plain labels", &more];
        let mut table = match &self.by {
            Some(by) => Table::new(caption, by, ["Label"].into_iter().chain(columns)),
            None => Table::new(caption, "Label", columns),
        };
        for line in &self.lines {
            let if_known =
                |figure: u64| if line.sampled < FEW_CASES { "–".into() } else { figure.to_string() };
            let cells = [
                line.label.clone(),
                line.in_words(),
                if_known((line.share * line.rows as f64).round() as u64),
                line.sampled.to_string(),
                if_known(line.worth),
                line.more_texts(margin, self.sample.answered - self.sample.in_full).map_or(
                    "–".into(),
                    |more| {
                        if more == 0 || more + self.sample.answered < rows {
                            more.to_string()
                        } else if self.sample.answered >= rows {
                            "none are left".into()
                        } else {
                            "all the rest".into()
                        }
                    },
                ),
            ];
            let group = line
                .group
                .as_ref()
                .map(|group| if group.is_empty() { "(blank)".into() } else { group.clone() });
            table.rows.push(group.into_iter().chain(cells).collect());
        }
        table
    }
}

impl Kappa {
    fn cells(self, texts: u64) -> [String; 3] {
        let kappa = self.kappa.map_or("–".into(), |kappa| format!("{kappa:.2}"));
        let [kappa, agreed] =
            if texts < FEW_CASES { [TOO_FEW.into(), "–".into()] } else { [kappa, percent(self.agreed)] };
        [texts.to_string(), kappa, agreed]
    }
}

fn label_table(caption: String, labels: &[LabelAgreement]) -> Table {
    let mut table = Table::new(caption, "Label", ["Texts with it", "Cohen's kappa", "Agreed"]);
    labels.iter().for_each(|own| table.push(&own.label, own.kappa.cells(own.texts)));
    table
}

impl CoderAgreement {
    pub fn label_table(&self) -> Table {
        label_table(
            "Each label against the others, over every pair of answers to one text.".into(),
            &self.labels,
        )
    }

    pub fn pair_table(&self) -> Table {
        let mut table = Table::new("Each pair of coders.", "Coders", ["Texts", "Cohen's kappa", "Agreed"]);
        for pair in &self.pairs {
            table.push(pair.workers.join(" and "), pair.kappa.cells(pair.texts));
        }
        table
    }

    /// For each pair that has enough texts, unless the only pair's is the [`label_table`](Self::label_table).
    pub fn pairs_label_tables(&self) -> Vec<Table> {
        let pairs = self.pairs.iter().filter(|pair| pair.texts >= FEW_CASES && self.pairs.len() > 1);
        pairs.map(|pair| label_table(pair.workers.join(" and "), &pair.labels)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_hides_an_intervals_width() {
        assert_eq!(with_interval(0.37, [0.2, 0.561]), "37% (20 to 56)");
        assert_eq!(with_interval(0.038, [0.0, 0.12]), "3.8% (0.0 to 12.0)");
        assert_eq!(with_interval(0.5, [0.498, 0.502]), "50.0% (49.8 to 50.2)");
    }

    #[test]
    fn halving_a_margin_takes_about_four_times_the_texts() {
        let half = Share {
            group: None,
            label: "a".into(),
            share: 0.5,
            low: 0.4,
            high: 0.6,
            rows: 9000,
            sampled: 50,
            worth: 100,
        };
        assert_eq!([0.1, 0.05].map(|margin| half.more_texts(margin, 50)), [Some(0), Some(153)]);
        assert_eq!(Share { sampled: 2, ..half }.more_texts(0.05, 50), None);
    }
}
