//! The latest classifier at work: on a typed text, on the project's sheet, and from a program.

use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{JobKind, JobRequest, JobResult, PredictRequest, Prediction, Role};
use r2a_shared::tables::{LONG_SECONDS, rough_time};

use crate::page::console::address::Tab;
use crate::page::console::fields::{Checkbox, Dropdown, TextArea, options, text};
use crate::page::console::jobs::Jobs;
use crate::page::console::project::Project;
use crate::page::highlighter::Highlighter;
use crate::page::location::root;
use crate::page::passage::Draft;
use crate::page::user_action::{Alert, UserAction};
use crate::page::wording::{counted, share};

const TYPING_MILLISECONDS: u32 = 200;
/// The one choice of format that is not a sheet.
const WITH_ATTENTION: &str = "attention";

/// The tab that uses the latest classifier.
#[component]
pub fn Predictions(project: Project) -> impl IntoView {
    let latest = Memo::new(move |_| {
        let jobs = project.jobs.value.get()?;
        Some(jobs.into_iter().find_map(|job| match job.result? {
            JobResult::Classifier { method, annotations, .. } => Some((
                job.id,
                format!(
                    "The latest classifier is {method}, trained on {}.",
                    counted(annotations, "annotation")
                ),
            )),
            JobResult::Bundle { .. }
            | JobResult::Attention { .. }
            | JobResult::Curve(_)
            | JobResult::Styles { .. }
            | JobResult::Labels { .. } => None,
        }))
    });
    let is_owner = project.allows(Role::Owner);
    move || {
        Some(match latest.get()? {
            Some((id, about)) => untrack(|| {
                view! { <TryText project about /> {is_owner.then(|| view! { <Sheet project has_classifier=true /> <Programs project id /> })} }.into_any()
            }),
            None => untrack(|| {
                view! {
                    <section class="card">
                        <h2>"There is no classifier yet"</h2>
                        <div class="actions">{project.link(Tab::Train, "primary", "Train one")}</div>
                    </section>
                    {is_owner.then(|| view! { <Sheet project has_classifier=false /> })}
                }
                .into_any()
            }),
        })
    }
}

#[component]
fn TryText(project: Project, about: String) -> impl IntoView {
    let typed = project.form("text to try", || text(""));
    let (question, question_choice) = project.question_choice(|_| true);
    let draft = Draft::default();
    let pointed = RwSignal::new(None);
    let prediction = RwSignal::new(None::<Prediction>);
    let error = RwSignal::new(None);
    Effect::new(move || {
        let request =
            PredictRequest { texts: vec![typed.get()], question: Some(question.get()), classifier: None };
        let route = project.route("/predictions");
        spawn_local_scoped_with_cancellation(async move {
            TimeoutFuture::new(TYPING_MILLISECONDS).await;
            let answer = project.owner.call::<Vec<Prediction>>(Method::POST, &route, &request).await;
            error.set(answer.as_ref().err().cloned());
            let answer = answer
                .ok()
                .and_then(|mut answers| answers.pop())
                .filter(|prediction| !prediction.probabilities.is_empty());
            draft
                .open_text(&request.texts[0], answer.as_ref().map_or(&[], |prediction| &prediction.evidence));
            prediction.set(answer);
        });
    });
    let weights = Signal::derive(move || prediction.get().map(|prediction| prediction.attention.into()));
    let verdict = move || {
        prediction.get().map(|prediction| {
            let confidence = match prediction.confidence() {
                sure if sure > 0.99 => "over 99%".into(),
                confidence => share(Some(confidence.into())),
            };
            let figure = match prediction.labels {
                Some(_) => ". Its least sure choice has a probability of",
                None => ", with a probability of",
            };
            let labels = match prediction.labels {
                Some(labels) if labels.is_empty() => Some("None of these".into()),
                Some(labels) => Some(labels.join(", ")),
                None => prediction.label,
            };
            let shown = if prediction.evidence.is_empty() { "The tint" } else { "Its evidence is underlined, and the tint" };
            view! { <b data-label>{labels}</b> {format!("{figure} {confidence}. {shown} shows where it looked.")} }
        })
    };
    view! {
        <section class="card">
            <h2>"Try a text"</h2>
            <p class="faint">{about}</p>
            <TextArea label="Text" value=typed />
            {question_choice}
            <Alert cause=error />
            <p role="status">{verdict}</p>
            <Show when=move || prediction.read().is_some()><Highlighter draft weights busy=Signal::stored(false) pointed locked=true /></Show>
        </section>
    }
}

#[component]
fn Sheet(project: Project, has_classifier: bool) -> impl IntoView {
    let user_action = UserAction::default();
    let least_certain_first = RwSignal::new(false);
    let only_remaining = RwSignal::new(false);
    let format = text("xlsx");
    let start = move |_| {
        let to = Some(format.get_untracked()).filter(|format| format != WITH_ATTENTION);
        let request = JobRequest::Labels {
            classifier: None,
            jsonl: to.is_none(),
            to,
            every_item: Some(!only_remaining.get_untracked()),
            least_certain_first: least_certain_first.get_untracked(),
            min_confidence: None,
        };
        project.start(user_action, request);
    };
    let sheets = project.options(|choices| choices.sheets);
    let formats = Signal::derive(move || {
        let lines = options([(WITH_ATTENTION, "JSON Lines of the texts, with each word's attention")]);
        sheets.get().into_iter().chain(lines.into_iter().filter(|_| has_classifier)).collect::<Vec<_>>()
    });
    let others = if has_classifier {
        "The classifier labels the others, and quotes its own evidence."
    } else {
        "The others stay blank."
    };
    view! {
        <section class="card">
            <h2>"Your sheet, labelled"</h2>
            <p>
                "Every row that you uploaded, in order and with its own columns. For each question, an annotated text has the answer that most people gave, and the words that they highlighted. "
                {others}
            </p>
            <Show when=move || has_classifier>
                <Checkbox label="Only the texts that nobody has annotated" value=only_remaining />
            </Show>
            <Checkbox label="Least certain first" value=least_certain_first />
            <div class="fields"><Dropdown label="Format" value=format options=formats /> <button class="primary" on:click=start>"Make the sheet"</button></div>
            {user_action.view()}
            <TimeToLabel project />
            <Jobs project kind=JobKind::Labels max_shown=2 />
        </section>
    }
}

/// How long the latest classifier needs for the sheet and, if that is hours, the way to a quicker one.
#[component]
fn TimeToLabel(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let jobs = move || project.jobs.value.get().into_iter().flatten();
    let latest = Memo::new(move |_| {
        let (request, pace) = jobs().find_map(|job| match job.result? {
            JobResult::Classifier { texts_a_second, .. } => Some((job.request, texts_a_second)),
            _ => None,
        })?;
        Some((request, (project.with(|summary| summary.items) as f32 / pace?) as u64))
    });
    let is_distilling = |request: &JobRequest| matches!(request, JobRequest::Classifier { distil: true, .. });
    let offer = Memo::new(move |_| {
        let (mut request, _) =
            latest.get().filter(|(request, seconds)| *seconds > LONG_SECONDS && !is_distilling(request))?;
        if let JobRequest::Classifier { distil, .. } = &mut request {
            *distil = true;
        }
        Some(request)
    });
    let distil =
        move |_| offer.get_untracked().into_iter().for_each(|request| project.start(user_action, request));
    view! {
        {move || latest.get().map(|(_, seconds)| view! { <p>{format!("This classifier needs {} for all the texts.", rough_time(seconds))}</p> })}
        <Show when=move || offer.read().is_some()>
            <p>"A distilled one learns its answers, and labels many times as fast. It gets figures of its own, so that you can see what accuracy that costs."</p>
            <div class="actions"><button on:click=distil>"Distil it first"</button></div>
            {user_action.view()}
            <Jobs project kind=JobKind::Classifier max_shown=1 is_listed=is_distilling />
        </Show>
    }
}

#[component]
fn Programs(project: Project, id: String) -> impl IntoView {
    let user_action = UserAction::default();
    // An apostrophe in the name would end the shell's quotes.
    let url = (root().unwrap_or_default() + "api/v1/" + &project.route("/predictions")).replace('\'', "%27");
    let has_several = untrack(|| project.with(|summary| summary.settings.codebook.questions.len() > 1));
    let question = if has_several { ", \"question\": \"QUESTION\"" } else { "" };
    let request = format!(
        "curl '{url}' \\\n  -H 'Authorization: Bearer TOKEN' -d '{{\"texts\": [\"Kind staff\"]{question}}}'"
    );
    view! {
        <section class="card">
            <h2>"From a program"</h2>
            <p>"Ask this server. Under Team in Settings, you can make a token that can do nothing else."</p>
            <pre>{request}</pre>
            <p>"Or download the classifier, and run " <code>"r2a predict CLASSIFIER texts.csv"</code> " anywhere. One made by auto first downloads its pretrained models, unless it is distilled."</p>
            <div class="actions">
                <button on:click=move |_| project.download(user_action, &format!("/jobs/{id}/file"), "classifier.r2a")>"Download the classifier"</button>
            </div>
            {user_action.view()}
        </section>
    }
}
