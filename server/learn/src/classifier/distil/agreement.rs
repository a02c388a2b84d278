//! How often a distilled classifier gives its teacher's label.

use std::collections::BTreeMap;

use r2a_formats::Label;
use serde::{Deserialize, Serialize};

use crate::classifier::{Classification, Method};

/// With fewer held-out texts, a label's agreement is too noisy to warn of.
const FEW_TEXTS: usize = 5;

/// What a distilled classifier's file says of its making.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Distillation {
    pub teacher: Method,
    /// How many texts it learnt from.
    pub texts: usize,
    /// How many others the figures are of.
    pub held_out: usize,
    pub agreement: f64,
    /// By the teacher's label.
    pub classes: BTreeMap<String, ClassAgreement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassAgreement {
    /// The held-out texts to which the teacher gives this label.
    pub texts: usize,
    /// The share of those that get it from the distilled classifier too, if there are any.
    pub agreement: Option<f64>,
    /// False if the teacher quotes nothing for this label, as where people highlight nothing.
    pub has_evidence: bool,
}

impl Distillation {
    /// `answers` are the teacher's for every text, and `own` the student's classes for the first.
    pub(super) fn measure(
        teacher: Method,
        classes: &[Label],
        answers: &[Classification],
        own: &[usize],
    ) -> Self {
        let held_out = || answers.iter().map(|answer| answer.class).zip(own.iter().copied());
        let class = |(class, label): (usize, &Label)| {
            let texts = held_out().filter(|pair| pair.0 == class).count();
            let same = held_out().filter(|&pair| pair == (class, class)).count();
            let mut given = answers.iter().filter(|answer| answer.class == class).peekable();
            let has_evidence = given.peek().is_none() || given.any(|answer| !answer.evidence.is_empty());
            let agreement = (texts > 0).then(|| same as f64 / texts as f64);
            (label.to_string(), ClassAgreement { texts, agreement, has_evidence })
        };
        Self {
            teacher,
            texts: answers.len() - own.len(),
            held_out: own.len(),
            agreement: held_out().filter(|(theirs, own)| theirs == own).count() as f64 / own.len() as f64,
            classes: classes.iter().enumerate().map(class).collect(),
        }
    }

    pub(crate) fn has_evidence(&self, label: &Label) -> bool {
        self.classes.get(&label.to_string()).is_none_or(|class| class.has_evidence)
    }

    /// The labels that it gives to under half of the texts to which its teacher gives them.
    pub(super) fn unlearnt(&self) -> Vec<&String> {
        let is_unlearnt = |class: &ClassAgreement| class.texts >= FEW_TEXTS && class.agreement < Some(0.5);
        self.classes.iter().filter(|(_, class)| is_unlearnt(class)).map(|(label, _)| label).collect()
    }

    /// A sentence on the whole, and then a line for each class.
    pub fn lines(&self) -> Vec<String> {
        let Self { teacher, texts, held_out, agreement, classes } = self;
        let whole = format!(
            "It learnt {teacher}'s answers to {texts} texts, and gives the same label to {:.1}% of {held_out} others. That is its agreement, not its accuracy:",
            100.0 * agreement
        );
        let line = |(label, class): (&String, &ClassAgreement)| match class.agreement {
            Some(share) => {
                format!("{:.1}% of the {} that {teacher} labels {label:?}", 100.0 * share, class.texts)
            }
            None => format!("{teacher} labels none of them {label:?}"),
        };
        [whole].into_iter().chain(classes.iter().map(line)).collect()
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::text::Span;

    use super::*;

    #[test]
    fn each_class_is_counted_by_the_teachers_label_on_the_held_out_texts() {
        let answer = |class| Classification {
            class,
            probabilities: Vec::new(),
            weights: Vec::new(),
            evidence: vec![Span::new(0, 1); class],
        };
        let classes = ["none", "some", "rare"].map(|name| Label::Text(name.into()));
        let found =
            Distillation::measure(Method::Auto, &classes, &[0, 0, 0, 1, 1].map(answer), &[0, 1, 0, 1]);
        assert_eq!((found.texts, found.held_out, found.agreement), (1, 4, 0.75));
        assert_eq!(
            found.classes["none"],
            ClassAgreement { texts: 3, agreement: Some(2.0 / 3.0), has_evidence: false }
        );
        assert_eq!(
            found.classes["some"],
            ClassAgreement { texts: 1, agreement: Some(1.0), has_evidence: true }
        );
        assert_eq!(found.classes["rare"], ClassAgreement { texts: 0, agreement: None, has_evidence: true });
    }
}
