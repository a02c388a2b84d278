//! With no pretrained model, on texts whose words say what they are about.

use std::collections::HashSet;

use r2a_formats::quotes;
use r2a_shared::api::CodebookLabel;
use r2a_shared::text::Span;

use super::*;

const TOPICS: [&str; 6] = [
    "bed bugs bit",
    "kind warm staff",
    "pool was cold",
    "tasty fresh eggs",
    "near the beach",
    "slow old lift",
];

/// Each text is of the topic that its key gives, modulo their number.
fn learner(count: Key) -> (ActiveLearner, Vec<Key>) {
    let mut learner = ActiveLearner::new(Vec::new());
    let text = |key: Key| {
        (key, format!("On day{} we noted it. {} room{}", key % 7, TOPICS[key as usize % 6], key % 11))
    };
    learner.add((0..count).map(text).collect());
    assert_eq!(learner.read(Duration::MAX), 0);
    (learner, (0..count).collect())
}

/// Whether a text is of the first topic.
fn subject(keys: impl IntoIterator<Item = Key>) -> Subject {
    let lesson = |key| Lesson { key, labels: vec![usize::from(key % 6 == 0)], marks: Marks::default() };
    Subject {
        labels: ["other", "pests"].map(|name| CodebookLabel::named(name.into())).into(),
        is_any_of: false,
        is_asked: true,
        only_if: None,
        lessons: keys.into_iter().map(lesson).collect(),
    }
}

fn topics(keys: &[Key]) -> HashSet<Key> {
    keys.iter().map(|key| key % 6).collect()
}

#[test]
fn the_first_texts_are_spread_and_a_copy_is_never_chosen() {
    let (mut learner, keys) = learner(120);
    learner.teach(vec![subject([])]);
    assert_eq!(topics(&learner.choose(&keys, &[], 6)).len(), 6);
    let copy = learner.texts[&5].source.to_uppercase();
    learner.add(vec![(500, copy)]);
    learner.read(Duration::MAX);
    assert_eq!(learner.choose(&[500, 7], &[5], 2), [7]);
    assert_eq!(learner.choose(&[500, 5], &[], 2).len(), 1);
}

#[test]
fn texts_are_chosen_where_any_question_is_uncertain() {
    let (mut learner, keys) = learner(240);
    // The second question's answers about the third topic are a coin's.
    let mut second = subject(0..120);
    second
        .lessons
        .iter_mut()
        .filter(|own| own.key % 6 == 2)
        .for_each(|own| own.labels = vec![own.key as usize / 6 % 2]);
    learner.teach(vec![subject(0..120), second.clone()]);
    assert_eq!(topics(&learner.choose(&keys[120..], &keys[..120], 3)), [2].into());
    // It does not apply there.
    learner.teach(vec![subject(0..120), Subject { only_if: Some((0, vec![1])), ..second }]);
    assert_ne!(topics(&learner.choose(&keys[120..], &keys[..120], 3)), [2].into());
}

#[test]
fn a_highlight_or_an_example_says_which_words_matter() {
    let (mut learner, _) = learner(120);
    let mut lead = |subject: Subject| {
        learner.teach(vec![subject]);
        let scores = learner.scores(0, &["bugs".into(), "day0 room0".into()]);
        scores[0][1] - scores[1][1]
    };
    let plain = lead(subject(0..6));
    let mut marked = subject(0..6);
    marked.lessons[0].marks = Marks { words: vec![7..8, 90..91], spans: Vec::new() };
    let mut seeded = subject(1..6);
    seeded.labels[1].examples = vec!["bugs".into()];
    let (marked, seeded) = (lead(marked), lead(seeded));
    assert!(plain < 0.0 && marked > 0.0 && seeded > 0.0, "{plain} {marked} {seeded}");
}

#[test]
fn a_wrong_answer_is_doubted_with_its_evidence_and_no_text_is_predicted_from_itself() {
    let (mut learner, keys) = learner(120);
    for is_any_of in [false, true] {
        let mut taught = Subject { is_any_of, ..subject(0..60) };
        taught.lessons[12].labels = vec![0];
        learner.teach(vec![taught]);
        let [Guess { key: 12, labels }] = &learner.doubts(0, None, &keys, 5)[..] else { panic!() };
        assert_eq!(
            (labels[0].0, quotes(&learner.texts[&12].source, &labels[0].1)),
            (1, vec!["bed bugs bit"])
        );
        let found = learner.predictions(0, Some(1), &keys[60..], 50);
        assert!(found.len() == 10 && found.iter().all(|guess| guess.key % 6 == 0), "{found:?}");
    }
    let [as_case, as_other] = [1, 0].map(|label| {
        let mut taught = subject(0..60);
        taught.lessons[0].labels = vec![label];
        learner.teach(vec![taught]);
        learner.cross_fit(0, &[2, 6, 60], &[0]).unwrap()
    });
    assert_eq!((&as_case, &as_case[2][0]), (&as_other, &vec![1]));
}

#[test]
fn a_label_that_people_leave_unmarked_gets_no_evidence() {
    let (mut learner, keys) = learner(120);
    let mut taught = subject(0..60);
    taught.lessons.iter_mut().step_by(6).for_each(|own| own.marks.spans = vec![Span::new(21, 33)]);
    learner.teach(vec![taught]);
    let evidence =
        [0, 1].map(|label| learner.predictions(0, Some(label), &keys[60..], 1)[0].labels[0].1.len());
    assert_eq!(evidence, [0, 1]);
}

#[test]
fn a_search_finds_the_passage_and_not_what_has_been_removed() {
    let (mut learner, keys) = learner(12);
    let found = learner.search(&["BUGS everywhere".into()], &keys, 5);
    assert_eq!(found, [0, 6].map(|key| (key, Span::new(21, 39))));
    learner.remove(&[0]);
    assert_eq!(learner.search(&["bugs".into()], &keys, 5).len(), 1);
    assert!(learner.search(&[" ".into()], &keys, 5).is_empty());
}
