//! One text under review, with the answer to accept already filled in.

use leptos::ev::{KeyboardEvent, keydown};
use leptos::prelude::*;
use r2a_shared::api::{Answer, Answers, Opinion, ReviewItem, ReviewKind, ReviewSearch};
use wasm_bindgen::JsCast;

use crate::page::answering::{AnswerForm, FormHighlighter, Questions, shortcut_key};
use crate::page::browser::{is_shortcut, listen};
use crate::page::console::opinions::overlaid;
use crate::page::console::project::Project;
use crate::page::passage::Draft;
use crate::page::user_action::Alert;

/// A key that comes sooner was meant for the text before.
const READING_MILLISECONDS: f64 = 250.0;

fn labels_in_words(answers: &[Answer]) -> String {
    answers.iter().map(|own| own.label.as_deref().unwrap_or("none of these")).collect::<Vec<_>>().join(", ")
}

/// The answer of the first annotator who differs from the machine.
fn doubted(item: &ReviewItem) -> Vec<Answer> {
    let of_worker = |worker: &String| {
        let own = item.opinions.iter().filter(|own| own.worker == *worker).cloned();
        own.map(|Opinion { question, label, rationales, .. }| Answer { question, label, rationales })
            .collect::<Vec<_>>()
    };
    let differs = |answers: &Vec<Answer>| {
        answers.len() != item.answers.len()
            || answers.iter().any(|own| item.answers.iter().all(|other| other.label != own.label))
    };
    item.opinions
        .iter()
        .map(|own| of_worker(&own.worker))
        .find(differs)
        .unwrap_or_else(|| item.answers.clone())
}

/// `on_decide` gets the owner's answer, or none if they pass.
#[component]
pub fn ReviewCard(
    project: Project,
    search: ReviewSearch,
    item: ReviewItem,
    on_decide: impl Fn(Option<Answers>) + 'static,
) -> impl IntoView {
    let codebook = project.codebook().get_untracked();
    let question = codebook.questions[codebook.question(search.question.as_ref()?)?].clone();
    let is_any_of = question.is_any_of();
    let form = AnswerForm::new(Draft::default(), vec![(question, Vec::new())], &item.text);
    let is_doubt = search.kind == ReviewKind::Doubts;
    let first = if is_doubt { doubted(&item) } else { item.answers.clone() };
    form.load(&first);
    // The evidence for one label is none for another, unless the owner has made it their own.
    let given = StoredValue::new(untrack(|| form.draft.highlights()));
    let chosen = Memo::new(move |_| form.chosen(0));
    let alternatives = StoredValue::new([first.clone(), item.answers.clone()]);
    let follow_label = move |labels: &Option<Vec<usize>>, _: Option<&_>, _| {
        let Some(labels) =
            labels.as_ref().filter(|_| !is_any_of && form.draft.highlights() == *given.read_value())
        else {
            return;
        };
        let name = form.describe(0, labels);
        let own =
            alternatives.get_value().into_iter().flatten().find(|own| own.label.as_ref() == Some(&name));
        form.load(&[own.unwrap_or(Answer { label: Some(name), ..Answer::default() })]);
        given.set_value(form.draft.highlights());
    };
    Effect::watch(move || chosen.get(), follow_label, false);

    let on_decide = StoredValue::new_local(on_decide);
    let problem = RwSignal::new(None);
    let accept = move || match untrack(|| form.answers()) {
        answers if answers.is_empty() => problem.set(Some("choose a label first".into())),
        answers => on_decide.read_value()(Some(Answers(answers))),
    };
    let shown_at = js_sys::Date::now();
    listen(keydown, move |event: KeyboardEvent| {
        let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
        // The tab's own link keeps the focus after a click.
        let has_own_enter = target
            .is_some_and(|target| target.matches("button, a:not([aria-current]), summary").unwrap_or(false));
        let is_hasty = event.repeat() || js_sys::Date::now() - shown_at < READING_MILLISECONDS;
        match &shortcut_key(&event)[..] {
            _ if !is_shortcut(&event) || event.default_prevented() => return,
            "a" | "s" | "enter" if is_hasty => {}
            "a" => accept(),
            "enter" if !has_own_enter => accept(),
            "s" => on_decide.read_value()(None),
            _ => return,
        }
        event.prevent_default();
    });

    let first_choice = chosen.get_untracked();
    let action =
        move || if is_doubt && chosen.get() == first_choice { "Keep the annotator's" } else { "Accept" };
    let hint = match is_doubt {
        true => " keeps the label that is ticked, a digit changes it, and ",
        false => " accepts what is shown, a digit changes the label, and ",
    };
    let machine = search.proposer.unwrap_or("The model".into());
    let sure = item.confidence.map(|confidence| format!(", {:.0}% sure", 100.0 * confidence));
    let people =
        is_doubt.then(|| view! { "An annotator said " <b><bdi>{labels_in_words(&first)}</bdi></b> ". " });
    let opinions = is_doubt.then(|| {
        let own = |Answer { question, label, rationales }| Opinion {
            worker: "the model".into(),
            question,
            label,
            rationales,
            note: None,
        };
        let all: Vec<_> = item.answers.iter().cloned().map(own).chain(item.opinions.clone()).collect();
        overlaid(&item.text, &all)
    });
    Some(view! {
        <p class="verdict" aria-live="polite">{people} <bdi>{machine}</bdi> " says " <b><bdi>{labels_in_words(&item.answers)}</bdi></b> {sure} "."</p>
        <FormHighlighter form />
        <Questions form has_keys=true />
        <div class="actions">
            <Alert cause=problem />
            <button aria-keyshortcuts="S" on:click=move |_| on_decide.read_value()(None)>"Pass"</button>
            <button class="primary" aria-keyshortcuts="A" on:click=move |_| accept()>{action}</button>
        </div>
        <p class="hint"><kbd>"A"</kbd> " or " <kbd>"Enter"</kbd> {hint} <kbd>"S"</kbd> " passes."</p>
        {opinions}
    })
}
