//! The live view: cases found, the model's accuracy as the answers came, and what to do next.

use r2a_shared::api::{
    LabelCases, LearnerStatus, LiveAccuracy, LivePoint, LiveView, NextStep, Question, Suggestion,
};
use r2a_shared::tables::{FEW_CASES, percent};
use r2a_statistics::{Case, evaluate};

use super::Answered;
use super::answers::lesson_places;

/// The curve starts at no fewer texts, and has at most so many points.
const FIRST_POINT: usize = 10;
const MAX_POINTS: usize = 7;
/// A label is short of cases with fewer than so many, once this many texts have an answer.
const ENOUGH_CASES: u64 = 10;
const FIRST_TEXTS: u64 = 20;
/// A smaller random sample cannot show that the curve has levelled off.
const ENOUGH_SAMPLED: u64 = 50;
/// With more labels, the sample is not expected to have cases of each.
const FEW_LABELS: usize = 10;
/// A doubling that gained less in accuracy, and less in F1, was not worth another.
const LITTLE_GAIN: [f64; 2] = [0.01, 0.02];

/// The curve's points: how many texts had an answer, and how many of those are lessons.
pub fn sizes(answers: &[Answered]) -> Vec<(usize, usize)> {
    let lessons = lesson_places(answers);
    let texts = std::iter::successors(Some(answers.len()), |texts| Some(texts / 2));
    let sizes = texts.map(|texts| (texts, lessons.partition_point(|&place| place < texts)));
    // Once early answers have been left out, a fit to the rest of them would not be the one that there was.
    let sizes = sizes
        .take_while(|&(texts, known)| texts >= FIRST_POINT && (texts == answers.len() || known == texts));
    let mut sizes: Vec<_> = sizes.take(MAX_POINTS).collect();
    sizes.reverse();
    sizes
}

fn minutes(answers: &[Answered]) -> f64 {
    answers.iter().map(|own| own.seconds).sum::<f64>().abs() / 60.0
}

fn cases<'a>(question: &Question, answers: impl Iterator<Item = &'a Vec<usize>>) -> Vec<LabelCases> {
    let mut cases: Vec<_> =
        question.label_names().into_iter().map(|label| LabelCases { label, texts: 0 }).collect();
    answers.flatten().for_each(|&label| cases[label].texts += 1);
    cases
}

/// `sample` has people's labels and a weight for each text, and `predicted` the model's for each of the [`sizes`].
pub fn accuracy(
    question: &Question,
    answers: &[Answered],
    sample: &[(Vec<usize>, f64)],
    predicted: Vec<Vec<Vec<usize>>>,
) -> LiveAccuracy {
    let mut accuracy = LiveAccuracy {
        sampled: sample.len() as u64,
        cases: cases(question, sample.iter().map(|text| &text.0)),
        ..LiveAccuracy::default()
    };
    for ((texts, _), predicted) in
        sizes(answers).into_iter().zip(predicted).filter(|_| accuracy.sampled >= FEW_CASES)
    {
        let case = |((people, weight), classifier): (&(Vec<usize>, f64), _)| Case {
            people: people.clone(),
            classifier,
            confidence: 1.0,
            weight: *weight,
        };
        let cases: Vec<_> = sample.iter().zip(predicted).map(case).collect();
        let found = evaluate(&question.label_names(), &cases, question.is_any_of());
        (accuracy.baseline, accuracy.has_learnt) = (found.baseline, found.has_learnt);
        accuracy.points.push(LivePoint {
            texts: texts as u64,
            minutes: minutes(&answers[..texts]),
            accuracy: found.accuracy,
            accuracy_interval: found.accuracy_interval,
            f1: found.mean_f1(),
        });
    }
    accuracy
}

/// `open` is how many texts the question could still be asked of.
pub fn live_view(
    question: &Question,
    answers: &[Answered],
    open: u64,
    (learner, accuracy): (LearnerStatus, Option<LiveAccuracy>),
) -> LiveView {
    let cases = cases(question, answers.iter().map(|own| &own.labels));
    LiveView {
        question: question.name.clone(),
        learner,
        texts: answers.len() as u64,
        minutes: minutes(answers),
        suggestion: suggest(answers.len() as u64, open, &cases, accuracy.as_ref()),
        cases,
        accuracy,
    }
}

fn suggest(texts: u64, open: u64, cases: &[LabelCases], accuracy: Option<&LiveAccuracy>) -> Suggestion {
    let say = |step, reason: String| Suggestion { step, label: None, reason };
    let rarest = |cases: &[LabelCases]| cases.iter().min_by_key(|own| own.texts).cloned();
    if open == 0 && texts > 0 {
        return say(NextStep::Stop, "Every text has an answer.".into());
    }
    // Under half of an even share, or it is only that there are few texts for so many labels.
    let is_short =
        |own: &LabelCases| own.texts < ENOUGH_CASES && 2 * own.texts * (cases.len() as u64) < texts;
    if let Some(LabelCases { label, texts: found }) =
        rarest(cases).filter(|own| texts >= FIRST_TEXTS && is_short(own))
    {
        let reason = format!(
            "Of {texts} answered texts, those with this label number {found}. A classifier needs about {ENOUGH_CASES}."
        );
        return Suggestion { step: NextStep::FindMore, label: Some(label), reason };
    }
    let Some(accuracy) = accuracy else {
        return say(NextStep::GoOn, "The model has yet to measure itself.".into());
    };
    if accuracy.sampled < ENOUGH_SAMPLED {
        let reason = format!(
            "It takes {ENOUGH_SAMPLED} randomly drawn texts to tell whether more answers would help. So far: {}.",
            accuracy.sampled
        );
        return say(NextStep::GoOn, reason);
    }
    if let Some(own) =
        rarest(&accuracy.cases).filter(|own| own.texts < FEW_CASES && cases.len() <= FEW_LABELS)
    {
        return say(
            NextStep::GoOn,
            format!("The random sample has too few cases of “{}” to tell how well it is found.", own.label),
        );
    }
    let summary = |last: &LivePoint| {
        format!("its accuracy is {}, and its mean F1 {}", percent(last.accuracy), percent(last.f1))
    };
    match &accuracy.points[..] {
        _ if !accuracy.has_learnt => say(
            NextStep::GoOn,
            "The model is no better than guessing so far. If that lasts, check that annotators agree.".into(),
        ),
        [.., half, last]
            if last.accuracy - half.accuracy >= LITTLE_GAIN[0] || last.f1 - half.f1 >= LITTLE_GAIN[1] =>
        {
            say(
                NextStep::GoOn,
                format!(
                    "The model is still gaining: {}. With half the texts, the accuracy was {}.",
                    summary(last),
                    percent(half.accuracy)
                ),
            )
        }
        [.., _, last] => say(
            NextStep::Stop,
            format!(
                "The last half of the answers added little: {}. Train a classifier. More answers would still narrow the shares.",
                summary(last)
            ),
        ),
        _ => say(
            NextStep::Stop,
            "The model has more answers than it can use. Train a classifier, and look at its learning curve."
                .into(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_says_stop_only_when_a_large_enough_sample_shows_no_gain() {
        let cases = |rare: u64, all: u64| {
            [("common", all - rare), ("rare", rare)]
                .map(|(label, texts)| LabelCases { label: label.into(), texts })
        };
        let measured = |rare, sampled, f1: [f64; 2]| {
            let point =
                |f1| LivePoint { texts: 0, minutes: 0.0, accuracy: 0.9, accuracy_interval: [0.8, 1.0], f1 };
            let points = f1.map(point).into();
            LiveAccuracy {
                sampled,
                cases: cases(rare, sampled).into(),
                baseline: 0.8,
                has_learnt: true,
                points,
            }
        };
        let step = |rare, texts, accuracy: LiveAccuracy| {
            suggest(texts, 500, &cases(rare, texts), Some(&accuracy)).step
        };
        assert_eq!(step(40, 200, measured(10, 60, [0.8, 0.81])), NextStep::Stop);
        assert_eq!(step(40, 200, measured(10, 60, [0.7, 0.81])), NextStep::GoOn);
        assert_eq!(step(40, 200, measured(10, 40, [0.8, 0.81])), NextStep::GoOn);
        assert_eq!(step(40, 200, measured(2, 60, [0.8, 0.81])), NextStep::GoOn);
        assert_eq!(
            step(40, 200, LiveAccuracy { has_learnt: false, ..measured(10, 60, [0.5, 0.5]) }),
            NextStep::GoOn
        );
        assert_eq!(step(9, 20, measured(2, 5, [0.8, 0.81])), NextStep::GoOn);
        assert_eq!(suggest(300, 500, &cases(1, 300), None).label.as_deref(), Some("rare"));
        assert_eq!(suggest(300, 0, &cases(1, 300), None).step, NextStep::Stop);
    }
}
