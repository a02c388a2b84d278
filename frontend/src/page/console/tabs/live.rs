//! How the work is going: cases found, the model's accuracy so far, and what to do next.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{
    LiveAccuracy, LivePoint, LiveView, NextStep, PassageSearch, Role, SettingsPatch, TextOrder,
};
use r2a_shared::tables::{Table, percent, with_interval};

use crate::page::chart::{Frame, HEIGHT, WIDTH};
use crate::page::console::address::Tab;
use crate::page::console::learner::{Finding, status};
use crate::page::console::project::Project;
use crate::page::console::table::{table, table_with};
use crate::page::location::encoded;
use crate::page::owner::Polled;
use crate::page::user_action::{Alert, UserAction};
use crate::page::wording::{counted, number};

/// The tab with the live view.
#[component]
pub fn Live(project: Project) -> impl IntoView {
    let (question, question_choice) = project.question_choice(|own| !own.retired);
    let route = move || project.route(&format!("/live-view?question={}", encoded(&question.get())));
    let live = Polled::<LiveView>::new(route, |live| if live.accuracy.is_some() { 3_000 } else { 1_000 });
    let can_find = project.allows(Tab::Find.role());
    let find = move |label: String| {
        Finding::open(
            project,
            PassageSearch {
                text: String::new(),
                question: Some(question.get_untracked()),
                label: Some(label),
            },
        )
    };
    let suggestion = Memo::new(move |_| live.value.get().map(|live| live.suggestion));
    let cases = Memo::new(move |_| {
        live.value.get().map(|live| (live.texts, live.minutes.round() as u64, live.cases))
    });
    let accuracy = Memo::new(move |_| live.value.get()?.accuracy);
    let advice = move || {
        let own = suggestion.get()?;
        let (heading, action) = match (own.step, own.label) {
            (NextStep::FindMore, Some(label)) => (
                format!("Look for more of “{label}”."),
                Some(view! { <button class="primary" hidden=!can_find on:click=move |_| find(label.clone())>"Find more"</button> }.into_any()),
            ),
            (NextStep::Stop, _) => (
                "You can stop.".into(),
                Some(project.link(Tab::Train, "button", "Train a classifier").into_any()),
            ),
            _ => ("Go on.".into(), None),
        };
        Some(
            view! { <p><b>{heading}</b> " " {own.reason}</p> {action.map(|action| view! { <div class="actions">{action}</div> })} },
        )
    };
    let found = move || {
        let (texts, minutes, cases) = cases.get()?;
        let caption = format!(
            "Among {}, which took workers {}. These are counts, and not shares of all the texts.",
            counted(texts, "answered text"),
            counted(minutes, "minute")
        );
        let mut counts = Table::new(caption, "Label", ["Cases", "Search"]);
        cases.iter().for_each(|own| counts.push(&own.label, [number(own.texts), own.label.clone()]));
        Some(table_with(counts, |_, column, words| match column {
            0 => words.into_any(),
            _ => {
                let name = format!("More like these: {words}");
                view! { <button aria-label=name disabled=!can_find on:click=move |_| find(words.clone())>"More like these"</button> }.into_any()
            }
        }))
    };
    view! {
        <div class="fields">{question_choice}</div>
        <Alert cause=live.error />
        {project.allows(Role::Owner).then(|| view! { <Order project /> })}
        <section class="card">
            <h2>"What to do next"</h2>
            {advice}
            <p class="faint" role="status">{move || live.value.read().as_ref().map_or("Starting…".into(), |live| status(project, &live.learner))}</p>
        </section>
        <div class="beside">
            <section class="card"><h2>"Accuracy so far"</h2> {move || accuracy.get().map(curve)}</section>
            <section class="card"><h2>"Cases found"</h2> {found}</section>
        </div>
    }
}

#[component]
fn Order(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let order = Memo::new(move |_| project.with(|summary| summary.settings.order));
    let is_model = move || order.get() == TextOrder::Model;
    let switch = move |_| {
        let order = if untrack(is_model) { TextOrder::Random } else { TextOrder::Model };
        project.submit(
            user_action,
            Method::PUT,
            "/settings",
            SettingsPatch::default().with("order", order),
            || {},
        );
    };
    let present = move || match order.get() {
        TextOrder::Model => "The model chooses three texts in four.",
        TextOrder::Random => "Texts go out at random.",
        TextOrder::Import => "Texts go out as they were uploaded.",
    };
    view! {
        <section class="card">
            <p><b>{present}</b>
                " The model's choice finds rare cases, and trains a classifier with fewer answers. Accuracy and shares come from the random texts alone, so their intervals are then about twice as wide."</p>
            <div class="actions"><button on:click=switch>{move || if is_model() { "Hand texts out at random" } else { "Let the model choose" }}</button></div>
            {user_action.view()}
        </section>
    }
}

fn curve(LiveAccuracy { sampled, baseline, points, .. }: LiveAccuracy) -> AnyView {
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        let words = format!(
            "It shows once ten texts have answers, and five of them were drawn at random. Drawn so far: {sampled}."
        );
        return view! { <p>{words}</p> }.into_any();
    };
    let place = |point: &LivePoint| (point.texts as f64).ln();
    let lowest = points.iter().map(|point| point.accuracy_interval[0]).fold(0.8, f64::min);
    let frame = Frame { x: (place(first), place(last)), y: ((lowest * 5.0).floor() / 5.0, 1.0) };
    let edge = |end: usize| points.iter().map(move |point| (place(point), point.accuracy_interval[end]));
    let band = frame.points(edge(0).chain(edge(1).rev()));
    let line = frame.points(points.iter().map(|point| (place(point), point.accuracy)));
    let ticks = points.iter().map(|point| (place(point), number(point.texts))).collect();
    let caption = format!(
        "The quick model on {}, none predicted by a fit that learnt from it, with 95% intervals. Always giving the commonest answer scores {}.",
        counted(sampled, "randomly drawn text"),
        percent(baseline)
    );
    let mut figures = Table::new(caption, "Answered texts", ["Minutes", "Accuracy", "Mean F1"]);
    for point in points.iter().rev() {
        let accuracy = with_interval(point.accuracy, point.accuracy_interval);
        figures.push(number(point.texts), [format!("{:.0}", point.minutes), accuracy, percent(point.f1)]);
    }
    let chart = (points.len() > 1).then(|| view! {
        <svg class="chart" viewBox=format!("0 0 {WIDTH} {HEIGHT}") role="img" aria-label="Accuracy against answered texts, as in the table">
            {frame.axes("Answered texts", ticks, |share| format!("{:.0}%", 100.0 * share))}
            <g class="with"><polygon points=band /> <polyline points=line /></g>
        </svg>
    });
    view! { {chart} {table(figures)} }.into_any()
}
