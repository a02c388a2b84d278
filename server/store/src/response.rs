//! One person's answer to one question: as it is checked, stored and read back.

use anyhow::{Context, ensure};
use r2a_formats::{Label, Labels, Names, Row};
use r2a_shared::api::{Answer, Codebook};
use r2a_shared::text::Span;
use r2a_shared::text::joined;

use super::{Result, rules, to_json};

/// Its question and labels are places in the codebook.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub question: usize,
    /// In the codebook's order. Only an any-of question has more than one, or none.
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub label: usize,
    /// `None` for an imported label that came without any.
    pub rationales: Option<Vec<Span>>,
}

impl Response {
    /// A label that is chosen twice, as after a merge, is one choice with the highlights of both.
    pub(crate) fn new(question: usize, mut choices: Vec<Choice>) -> Self {
        choices.sort_by_key(|choice| choice.label);
        choices.dedup_by(|next, kept| {
            if next.label == kept.label && next != kept {
                let both = [kept.rationales.take(), next.rationales.take()];
                kept.rationales = Some(joined(both.into_iter().flatten().flatten().collect()));
            }
            next.label == kept.label
        });
        Self { question, choices }
    }

    /// With these labels, and no highlights.
    pub(crate) fn of_labels(names: &Names, question: usize, labels: &[String]) -> anyhow::Result<Self> {
        let choice = |label: &String| Ok(Choice { label: names.label(question, label)?, rationales: None });
        let response = Self::new(question, labels.iter().map(choice).collect::<anyhow::Result<_>>()?);
        response.check_count(names.codebook)?;
        Ok(response)
    }

    /// One for each question that `answers` name, in the codebook's order.
    pub(crate) fn all(codebook: &Codebook, answers: &[Answer]) -> anyhow::Result<Vec<Self>> {
        let names = Names::new(codebook);
        let mut given = vec![Vec::new(); codebook.questions.len()];
        for Answer { question, label, rationales } in answers {
            let question = names.question(question.as_deref())?;
            ensure!(label.is_some() || rationales.is_empty(), "a highlight needs a label to explain");
            let label = label.as_ref().map(|label| names.label(question, label)).transpose()?;
            given[question].push(label.map(|label| Choice { label, rationales: Some(rationales.clone()) }));
        }
        let response = |(question, given): (usize, Vec<Option<Choice>>)| {
            let name = &codebook.questions[question].name;
            let says_none = given.contains(&None);
            let response = Self::new(question, given.into_iter().flatten().collect());
            ensure!(!says_none || response.choices.is_empty(), "{name:?} is given a label, and also none");
            response.check_count(codebook)?;
            Ok(response)
        };
        given.into_iter().enumerate().filter(|(_, given)| !given.is_empty()).map(response).collect()
    }

    /// The same for answers to this text, of which there must be some.
    pub(crate) fn to_text(text: &str, codebook: &Codebook, answers: &[Answer]) -> anyhow::Result<Vec<Self>> {
        answers.first().context("there are no answers")?;
        answers.iter().try_for_each(|answer| rules::spans(text, &answer.rationales))?;
        Self::all(codebook, answers)
    }

    fn check_count(&self, codebook: &Codebook) -> anyhow::Result<()> {
        let question = &codebook.questions[self.question];
        let count = self.choices.len();
        ensure!(
            question.is_any_of() || count == 1,
            "{:?} takes one label, and is given {count}",
            question.name
        );
        Ok(())
    }

    /// From a row's `question` and `choices`. `None` if the row is newer than this codebook.
    pub(crate) fn read(codebook: &Codebook, question: &str, choices: &str) -> Result<Option<Self>> {
        let Some(question) = codebook.question(question) else { return Ok(None) };
        let stored: Vec<(String, Option<Vec<Span>>)> = serde_json::from_str(choices)?;
        let choice = |(label, rationales): (String, _)| {
            Some(Choice { label: codebook.questions[question].label(&label)?, rationales })
        };
        Ok(stored.into_iter().map(choice).collect::<Option<_>>().map(|choices| Self::new(question, choices)))
    }

    /// Its row's `question` and `choices`.
    pub(crate) fn columns<'a>(&self, codebook: &'a Codebook) -> (&'a str, String) {
        let question = &codebook.questions[self.question];
        let choices =
            self.choices.iter().map(|choice| (&question.labels[choice.label].name, &choice.rationales));
        (question.id(), to_json(&choices.collect::<Vec<_>>()))
    }

    pub fn labels(&self) -> Vec<usize> {
        self.choices.iter().map(|choice| choice.label).collect()
    }

    pub(crate) fn label_names(&self, codebook: &Codebook) -> Labels {
        let question = &codebook.questions[self.question];
        let mut names = self.choices.iter().map(|choice| question.labels[choice.label].name.clone());
        match question.is_any_of() {
            true => Labels::Many(names.collect()),
            false => Labels::One(names.next().unwrap_or_default()),
        }
    }

    /// The highlights of all its labels, unless they came without any.
    pub fn highlights(&self) -> Option<Vec<Span>> {
        let mut given = self.choices.iter().filter_map(|choice| choice.rationales.as_deref()).peekable();
        given.peek().is_some().then(|| given.flatten().copied().collect())
    }

    /// Each label by name with its highlights, or one entry with neither if none applies.
    fn named(&self, codebook: &Codebook) -> impl Iterator<Item = (Option<String>, Option<Vec<Span>>)> {
        let labels = &codebook.questions[self.question].labels;
        let chosen = self
            .choices
            .iter()
            .map(|choice| (Some(labels[choice.label].name.clone()), choice.rationales.clone()));
        chosen.chain(self.choices.is_empty().then_some((None, None)))
    }

    pub fn answers(&self, codebook: &Codebook) -> impl Iterator<Item = Answer> {
        self.named(codebook).map(|(label, rationales)| Answer {
            question: codebook.name_in_answers(self.question),
            label,
            rationales: rationales.unwrap_or_default(),
        })
    }

    /// Copies of `base`, each with one of its answers.
    pub(crate) fn rows(&self, codebook: &Codebook, mut base: Row) -> impl Iterator<Item = Row> {
        base.question = codebook.name_in_answers(self.question);
        base.question_kind = base.question.as_ref().map(|_| codebook.questions[self.question].kind);
        let copies = std::iter::repeat_n(base, self.choices.len().max(1));
        let answered = |((label, rationales), row): ((Option<String>, _), Row)| Row {
            label: label.map(Label::Text),
            rationales,
            ..row
        };
        self.named(codebook).zip(copies).map(answered)
    }
}

/// For each of a codebook's questions, the labels that somebody has chosen, if they have answered it.
pub(crate) fn chosen(codebook: &Codebook, responses: &[Response]) -> Vec<Option<Vec<usize>>> {
    let mut chosen = vec![None; codebook.questions.len()];
    responses.iter().for_each(|response| chosen[response.question] = Some(response.labels()));
    chosen
}
