//! The answers that were given with live attention at random, beside those given with none.

use std::collections::{BTreeMap, HashMap};

use r2a_shared::api::{AttentionExperiment, AttentionGroup};
use r2a_statistics::{Group, Ratio, compare_groups, mean, median};

use super::Standings;
use super::index::IndexedAnswer;

/// One annotator's work in the experiment. The agreement is with the others of their group.
#[derive(Clone, Default)]
struct Work {
    seconds: Vec<f64>,
    highlighted_words: Vec<f64>,
    same_labels: Ratio,
    same_words: Ratio,
}

/// By annotator.
type Members = BTreeMap<usize, Work>;

pub fn report(standings: &Standings, questions: usize) -> Option<AttentionExperiment> {
    let groups = AttentionGroup::ALL.map(|group| members(standings, questions, group));
    let compare = |figure: fn(&Members) -> Group, most| {
        compare_groups(&figure(&groups[0]), &figure(&groups[1]), 0.0..=most)
    };
    groups.iter().any(|members| !members.is_empty()).then(|| AttentionExperiment {
        live_workers: groups[0].len() as u64,
        off_workers: groups[1].len() as u64,
        seconds: compare(
            |members| Group::of_values(members.values().filter_map(|work| median(&mut work.seconds.clone()))),
            f64::MAX,
        ),
        highlighted_words: compare(
            |members| {
                let lengths =
                    members.values().map(|work| &work.highlighted_words).filter(|own| !own.is_empty());
                Group::of_values(lengths.map(|own| mean(own.iter().copied())))
            },
            f64::MAX,
        ),
        label_agreement: compare(
            |members| Group::of_pairs(members.values().map(|work| work.same_labels)),
            1.0,
        ),
        highlight_agreement: compare(
            |members| Group::of_pairs(members.values().map(|work| work.same_words)),
            1.0,
        ),
    })
}

fn members(standings: &Standings, questions: usize, group: AttentionGroup) -> Members {
    let mut members = Members::new();
    let is_own = |answer: &&IndexedAnswer| answer.group == Some(group);
    let items = standings.index.items.values();
    for item in items.filter(|item| !item.is_gold && item.answers.iter().any(|answer| is_own(&answer))) {
        let mut seconds = BTreeMap::new();
        for question in 0..questions {
            let answers: Vec<_> = standings.answers(item, question).filter(is_own).collect();
            seconds.extend(answers.iter().filter_map(|answer| Some((answer.annotator, answer.seconds?))));
            add_labels(&mut members, &answers);
            add_highlights(&mut members, item.words, &answers);
        }
        for (annotator, spent) in seconds {
            members.entry(annotator).or_default().seconds.push(spent);
        }
    }
    members
}

/// It counts, since going through the pairs would take the square of the answers.
fn add_labels(members: &mut Members, answers: &[&IndexedAnswer]) {
    let mut given = HashMap::<_, usize>::new();
    answers.iter().for_each(|answer| *given.entry(&answer.labels).or_default() += 1);
    for answer in answers {
        let own = &mut members.entry(answer.annotator).or_default().same_labels;
        own.sum += (given[&answer.labels] - 1) as f64;
        own.count += (answers.len() - 1) as f64;
    }
}

/// Dice's coefficient, pooled over the pairs.
fn add_highlights(members: &mut Members, words: usize, answers: &[&IndexedAnswer]) {
    let highlights: Vec<_> =
        answers.iter().filter_map(|answer| Some((answer.annotator, answer.marks.as_deref()?))).collect();
    let mut marking = vec![0; words];
    highlights
        .iter()
        .flat_map(|(_, runs)| runs.iter().cloned().flatten())
        .for_each(|word| marking[word] += 1);
    let all: usize = marking.iter().sum();
    for (annotator, runs) in &highlights {
        let own = || runs.iter().cloned().flatten();
        let length = own().count();
        let work = members.entry(*annotator).or_default();
        work.highlighted_words.push(length as f64);
        work.same_words.sum += 2.0 * own().map(|word| marking[word] - 1).sum::<usize>() as f64;
        work.same_words.count += ((highlights.len() - 1) * length + all - length) as f64;
    }
}
