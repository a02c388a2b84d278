//! One question's figures: agreement, and what training would read.

use r2a_shared::api::{LabelCount, Question, QuestionKind, QuestionReport};
use r2a_statistics::{Agreement, alpha_interval};

use super::Standings;
use super::index::IndexedAnswer;

pub fn report(standings: &Standings, place: usize, question: &Question) -> QuestionReport {
    let mut report = QuestionReport {
        question: question.name.clone(),
        question_kind: question.kind,
        ..QuestionReport::default()
    };
    // For an any-of question, there is one for whether each label applies.
    let mut on_labels =
        vec![Agreement::default(); if question.is_any_of() { question.labels.len() } else { 1 }];
    let mut on_words = Agreement::default();
    let mut compared = Vec::new();
    let mut texts = vec![0; question.labels.len()];
    for (&position, item) in standings.index.items.iter().filter(|(_, item)| !item.is_gold) {
        let answers: Vec<_> = standings.answers(item, place).collect();
        let mut votes = vec![0; texts.len()];
        answers.iter().flat_map(|answer| &answer.labels).for_each(|&label| votes[label] += 1);
        match question.is_any_of() {
            true => on_labels
                .iter_mut()
                .zip(&votes)
                .for_each(|(own, &yes)| own.add(&[yes, answers.len() as u32 - yes], 1)),
            false => on_labels[0].add(&votes, 1),
        }
        add_words(&mut on_words, item.words, &answers);
        if answers.len() > 1 {
            report.compared_items += 1;
            compared.push(answers.iter().map(|answer| &answer.labels[..]).collect());
        }
        report.disagreements += u64::from(standings.is_disputed(position, item, place));
        if !standings.settlements.contains_key(&(position, place)) {
            report.training_texts += u64::from(!answers.is_empty());
            texts.iter_mut().zip(&votes).for_each(|(texts, &votes)| *texts += u64::from(votes > 0));
        }
    }
    for (&(position, _), settled) in standings.settlements.iter().filter(|(key, _)| key.1 == place) {
        report.settled += u64::from(standings.is_ruling(position, place));
        report.training_texts += 1;
        settled.response.choices.iter().for_each(|choice| texts[choice.label] += 1);
    }
    let count = |(label, texts): (usize, u64)| LabelCount {
        label: question.labels[label].name.clone(),
        texts,
        alpha: question.is_any_of().then(|| on_labels[label].alpha()).flatten(),
    };
    QuestionReport {
        labels: texts.into_iter().enumerate().map(count).collect(),
        label_alpha: match question.kind {
            QuestionKind::One => on_labels[0].alpha(),
            QuestionKind::Scale => on_labels[0].ordinal_alpha(),
            QuestionKind::Many => Agreement::pooled_alpha(&on_labels),
        },
        label_alpha_interval: alpha_interval(
            &compared,
            question.labels.len(),
            question.kind == QuestionKind::Scale,
        ),
        highlight_alpha: on_words.alpha(),
        ..report
    }
}

/// Each word is a unit, which each annotator has marked or not.
fn add_words(agreement: &mut Agreement, words: usize, answers: &[&IndexedAnswer]) {
    let marks = answers.iter().flat_map(|answer| &answer.marks);
    let coders = marks.clone().count() as u32;
    let mut edges: Vec<_> = marks.flatten().flat_map(|run| [(run.start, 1), (run.end, -1)]).collect();
    edges.sort_unstable();
    let mut word = 0;
    let mut marking = 0;
    for (edge, change) in edges.into_iter().chain([(words, 0)]) {
        agreement.add(&[marking, coders - marking], edge - word);
        (word, marking) = (edge, marking.strict_add_signed(change));
    }
}
