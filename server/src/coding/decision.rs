//! One question's answer for one text. Most people's answer stands, and the classifier only breaks a tie.

use std::cmp::Ordering;

use r2a_formats::{Answer, AnswerSource, Tally, Votes, quotes};
use r2a_shared::api::{Prediction, Question};

/// The labels that have the most votes.
fn leading(tally: &Tally) -> Vec<&Votes> {
    let most = tally.votes.iter().map(|votes| votes.count).max();
    tally.votes.iter().filter(|votes| Some(votes.count) == most).collect()
}

pub fn needs_classifier(question: &Question, tally: &Tally) -> bool {
    match question.is_any_of() {
        true => tally.people == 0 || tally.votes.iter().any(|votes| 2 * votes.count == tally.people),
        false => leading(tally).len() != 1,
    }
}

/// The places of its labels, if it has an answer, and the rest of what the sheet says of it.
pub fn decide(
    question: &Question,
    tally: &Tally,
    prediction: &Prediction,
    text: &str,
) -> (Option<Vec<usize>>, Answer) {
    let places = |names: &mut dyn Iterator<Item = &String>| {
        let mut places: Vec<_> = names.filter_map(|name| question.label(name)).collect();
        places.sort_unstable();
        places
    };
    if tally.people == 0 {
        let labels = prediction.labels.as_deref().or(prediction.label.as_ref().map(std::slice::from_ref));
        let Some(labels) = labels else { return Default::default() };
        let answer = Answer {
            source: Some(AnswerSource::Model),
            confidence: Some(prediction.confidence()),
            evidence: quoted(question, prediction, text),
            ..Answer::default()
        };
        return (Some(places(&mut labels.iter())), answer);
    }
    let (mut winners, is_tied, agreeing) =
        if question.is_any_of() { any_of(tally, prediction) } else { one_of(tally, prediction) };
    winners.sort_by_key(|votes| question.label(&votes.label));
    let evidence = |votes: &&Votes| {
        let prefix = if question.is_any_of() { format!("{}: ", votes.label) } else { String::new() };
        votes.evidence(text).into_iter().map(move |passage| format!("{prefix}{passage}"))
    };
    let answer = Answer {
        source: Some(if is_tied { AnswerSource::Tie } else { AnswerSource::People }),
        confidence: Some(agreeing as f32 / tally.people as f32),
        evidence: winners.iter().flat_map(evidence).collect(),
        ..Answer::default()
    };
    ((!is_tied || !winners.is_empty()).then(|| places(&mut winners.iter().map(|votes| &votes.label))), answer)
}

/// A classifier's evidence, in the form that people's has.
fn quoted(question: &Question, prediction: &Prediction, text: &str) -> Vec<String> {
    if !question.is_any_of() {
        return quotes(text, &prediction.evidence).into_iter().map(Into::into).collect();
    }
    let own = question.labels.iter().filter_map(|label| prediction.label_evidence.get_key_value(&label.name));
    own.flat_map(|(label, spans)| {
        quotes(text, spans).into_iter().map(move |passage| format!("{label}: {passage}"))
    })
    .collect()
}

/// The labels that win, whether a tie is left unbroken, and the fewest people who agree with any part of that.
type Outcome<'a> = (Vec<&'a Votes>, bool, usize);

fn one_of<'a>(tally: &'a Tally, prediction: &Prediction) -> Outcome<'a> {
    let leading = leading(tally);
    let winner = match leading[..] {
        [only] => Some(only),
        _ => {
            let known = leading
                .iter()
                .filter_map(|&votes| Some((votes, prediction.probabilities.get(&votes.label)?)));
            known.max_by(|a, b| a.1.total_cmp(b.1)).map(|(votes, _)| votes)
        }
    };
    (winner.into_iter().collect(), winner.is_none(), leading[0].count)
}

fn any_of<'a>(tally: &'a Tally, prediction: &Prediction) -> Outcome<'a> {
    let applies = |votes: &Votes| match (2 * votes.count).cmp(&tally.people) {
        Ordering::Equal => prediction.probabilities.get(&votes.label).map(|yes| *yes > 0.5),
        order => Some(order == Ordering::Greater),
    };
    let agreeing = tally.votes.iter().map(|votes| votes.count.max(tally.people - votes.count)).min();
    (
        tally.votes.iter().filter(|votes| applies(votes) == Some(true)).collect(),
        tally.votes.iter().any(|votes| applies(votes).is_none()),
        agreeing.unwrap_or(tally.people),
    )
}

#[cfg(test)]
mod tests {
    use r2a_shared::api::{Codebook, QuestionKind};
    use r2a_shared::text::Span;

    use super::*;

    fn shown(
        kind: QuestionKind,
        people: usize,
        votes: &[(&str, [usize; 2])],
        chances: &[(&str, f32)],
    ) -> String {
        let question =
            Question { kind, ..Codebook::of_labels(["a", "b", "c"].map(Into::into)).questions.remove(0) };
        let votes = Votes::count(
            votes.iter().map(|&(label, [start, end])| (label.into(), vec![Span::new(start, end)])),
        );
        let prediction = Prediction {
            label: chances.first().map(|&(label, _)| label.into()),
            probabilities: chances.iter().map(|&(label, chance)| (label.into(), chance)).collect(),
            ..Prediction::default()
        };
        let (labels, answer) = decide(&question, &Tally { people, votes }, &prediction, "one two three");
        format!("{labels:?} {} {} {:?}", answer.source.unwrap(), answer.confidence.unwrap(), answer.evidence)
    }

    #[test]
    fn people_outvote_the_classifier_which_only_breaks_their_ties() {
        let shown = |votes: &[_], chances| shown(QuestionKind::One, votes.len(), votes, chances);
        let chances = [("a", 0.5), ("b", 0.3), ("c", 0.2)];
        assert_eq!(shown(&[], &chances), "Some([0]) model 0.5 []");
        let votes = [("a", [4, 7]), ("c", [8, 13]), ("c", [0, 3]), ("c", [0, 3])];
        assert_eq!(shown(&votes, &chances), r#"Some([2]) people 0.75 ["one", "three"]"#);
        let tie = [("b", [0, 3]), ("c", [4, 7])];
        assert_eq!(shown(&tie, &chances), r#"Some([1]) people 0.5 ["one"]"#);
        assert_eq!(shown(&tie, &[]), "None tie 0.5 []");
    }

    #[test]
    fn each_label_of_an_any_of_question_needs_most_of_the_people() {
        let shown = |people, votes: &[_], chances| shown(QuestionKind::Many, people, votes, chances);
        let votes = [("a", [0, 3]), ("a", [0, 3]), ("c", [4, 7])];
        assert_eq!(shown(2, &[], &[]), "Some([]) people 1 []");
        assert_eq!(shown(5, &votes, &[]), "Some([]) people 0.6 []");
        assert_eq!(shown(2, &votes, &[]), r#"Some([0]) tie 0.5 ["a: one"]"#);
        assert_eq!(shown(2, &votes, &[("c", 0.9)]), r#"Some([0, 2]) people 0.5 ["a: one", "c: two"]"#);
    }
}
