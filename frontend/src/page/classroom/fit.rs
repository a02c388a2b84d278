//! The audience highlights a few texts, and two classifiers are fitted to them in the browser.

use std::sync::Arc;

use leptos::prelude::*;
use r2a_shared::classroom::{Fitted, Guess, PayoffTask, PayoffText};

use super::lesson::Lesson;
use super::models::Models;
use super::parts::{Choice, Pane};
use crate::page::passage::{Draft, Passage};
use crate::page::wording::{counted, percent};

/// One of the two classifiers.
#[derive(Clone, Copy)]
struct Classifier {
    /// Its `data-classifier` and `data-view`.
    name: &'static str,
    title: &'static str,
    guesses: fn(&Fitted) -> &[Guess],
}

const CLASSIFIERS: [Classifier; 2] = [
    Classifier { name: "labels", title: "Labels alone", guesses: |fitted| &fitted.labels_alone },
    Classifier { name: "taught", title: "With your highlights", guesses: |fitted| &fitted.with_highlights },
];

/// The slide with the training texts, and what each classifier makes of the test texts.
#[component]
pub fn Fit() -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let PayoffTask { train, test } = PayoffTask::built_in();
    let note = format!(
        "Both are fitted in this browser. The texts are model-written, and {} test texts are few: the next slide has real reviews.",
        test.len()
    );
    let train = StoredValue::new(train);
    let test = StoredValue::new(test);
    let (bits, set_bits) = lesson.choice("highlights", String::new());
    let marks = Memo::new(move |_| from_bits(&bits.read(), &train.read_value()));
    let (fitted, busy) = expect_context::<Models>().fit(marks);
    let (shown, show) = lesson.choice("test-text", 0);
    let shown = Memo::new(move |_| shown.get().min(test.read_value().len() - 1));
    let results = CLASSIFIERS.map(|classifier| view! { <Results classifier test fitted busy shown show /> });
    view! {
        <TrainingText train marks busy on_change=Callback::new(move |marks: Vec<_>| set_bits.run(to_bits(&marks))) />
        <div class="panes">{results}</div>
        <p class="note">{note}</p>
    }
}

#[component]
fn TrainingText(
    train: StoredValue<Vec<PayoffText>>,
    marks: Memo<Vec<Vec<bool>>>,
    busy: Signal<bool>,
    on_change: Callback<Vec<Vec<bool>>>,
) -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let draft = lesson.training_text;
    let (chosen, pick) = lesson.choice("training-text", 0);
    let chosen = Memo::new(move |_| chosen.get().min(train.read_value().len() - 1));
    Effect::new(move || {
        let passage = passage_of(&train.read_value()[chosen.get()]);
        let own = marks.get().swap_remove(chosen.get());
        if draft.passage.read_untracked().text != passage.text || *draft.marks.read_untracked() != own {
            draft.open(passage, own);
        }
    });
    let keep = move |own: &Vec<bool>| {
        let place =
            train.read_value().iter().position(|text| text.text == draft.passage.read_untracked().text);
        let mut all = marks.get_untracked();
        if let Some(place) = place.filter(|&place| all[place] != *own) {
            all[place].clone_from(own);
            on_change.run(all);
        }
    };
    Effect::watch(move || draft.marks.get(), move |own, _, _| keep(own), false);
    let suggest = move |_| {
        let suggested =
            draft.passage.read_untracked().marks(&train.read_value()[chosen.get_untracked()].suggestion);
        draft.change(|marks| marks.copy_from_slice(&suggested));
    };
    let names: Vec<_> = (1..=train.read_value().len()).map(|number| number.to_string()).collect();
    let title = move || format!("The staff: {}", PayoffTask::LABELS[train.read_value()[chosen.get()].class]);
    let progress = move || {
        let highlighted = |(text, own): (&PayoffText, &Vec<bool>)| own.contains(&true).then_some(text.class);
        let classes: Vec<_> =
            train.read_value().iter().zip(marks.read().iter()).filter_map(highlighted).collect();
        match classes.first().filter(|&first| classes.iter().all(|class| class == first)) {
            Some(class) => format!("Now a {} one: one side alone misleads it", PayoffTask::LABELS[1 - class]),
            None => format!("{} of {} highlighted", classes.len(), counted(marks.read().len(), "text")),
        }
    };
    view! {
        <div class="controls knobs" data-repeats>
            <Choice label="Training text" names chosen=Signal::derive(move || Some(chosen.get())) pick />
            <button on:click=suggest>"Suggest a highlight"</button>
            <span class="note">{progress}</span>
        </div>
        <Pane name="training" title=Signal::derive(title) draft underline="Highlighted" busy pointed=RwSignal::new(None) editable=true />
    }
}

/// A classifier's score, a button for each test text, and its answer to the chosen one.
#[component]
fn Results(
    classifier: Classifier,
    test: StoredValue<Vec<PayoffText>>,
    fitted: Memo<Option<Fitted>>,
    busy: Signal<bool>,
    shown: Memo<usize>,
    show: Callback<usize>,
) -> impl IntoView {
    let count = test.read_value().len();
    let guess = move |place: usize| (classifier.guesses)(fitted.read().as_ref()?).get(place).cloned();
    let is_right = move |place: usize| Some(guess(place)?.class == test.read_value()[place].class);
    let right =
        Memo::new(move |_| (0..count).map(|place| is_right(place).map(usize::from)).sum::<Option<usize>>());
    let button = |place: usize| {
        let verdict = Memo::new(move |_| match is_right(place) {
            Some(true) => ("right", "✓"),
            Some(false) => ("wrong", "✗"),
            None => ("unknown", ""),
        });
        view! {
            <button
                data-verdict=move || verdict.get().0
                aria-label=move || format!("Test text {}: {}", place + 1, verdict.get().0)
                aria-pressed=move || (shown.get() == place).to_string()
                on:click=move |_| show.run(place)
            >
                {move || verdict.get().1}
            </button>
        }
    };
    let passage = Memo::new(move |_| Arc::new(passage_of(&test.read_value()[shown.get()])));
    let weights = Signal::derive(move || guess(shown.get()).map(|guess| guess.weights.into()));
    let title = move || match guess(shown.get()).zip(is_right(shown.get())) {
        Some((guess, is_right)) => {
            format!(
                "It says {}: {}",
                PayoffTask::LABELS[guess.class],
                if is_right { "right" } else { "wrong" }
            )
        }
        None => "Fitting".into(),
    };
    view! {
        <div class="column">
            <div class="card" data-classifier=classifier.name data-value=move || right.get()>
                <div class="distance">
                    <span>{classifier.title}</span>
                    <b>{move || right.get().map_or("–".into(), |right| format!("{right} of {count} right"))}</b>
                    <span class="track"><span style:width=move || percent(right.get().unwrap_or(0) as f32 / count as f32)></span></span>
                </div>
                <div class="controls verdicts" role="group" data-repeats aria-label=classifier.title>{(0..count).map(button).collect_view()}</div>
            </div>
            <Pane name=classifier.name title=Signal::derive(title) draft=Draft::showing(passage.into(), Vec::new) weights measure="Votes for that" busy pointed=RwSignal::new(None) />
        </div>
    }
}

fn passage_of(text: &PayoffText) -> Passage {
    Passage::new(&text.text).expect("the texts are short")
}

/// As the link holds them: for each text, a digit for each word up to the last marked one.
fn to_bits(marks: &[Vec<bool>]) -> String {
    let of_text = |marks: &Vec<bool>| {
        marks
            .iter()
            .map(|&mark| if mark { '1' } else { '0' })
            .collect::<String>()
            .trim_end_matches('0')
            .to_owned()
    };
    marks.iter().map(of_text).collect::<Vec<_>>().join("_").trim_end_matches('_').into()
}

fn from_bits(bits: &str, texts: &[PayoffText]) -> Vec<Vec<bool>> {
    let of_text = |(text, bits): (&PayoffText, &str)| {
        (0..passage_of(text).words.len()).map(|word| bits.as_bytes().get(word) == Some(&b'1')).collect()
    };
    texts.iter().zip(bits.split('_').chain(std::iter::repeat(""))).map(of_text).collect()
}
