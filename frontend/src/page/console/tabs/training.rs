//! Starting jobs: a classifier, the project's own attention, a learning curve or a bundle.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{JobKind, JobRequest, ProjectSummary, Publication};

use crate::page::console::attention::LiveAttention;
use crate::page::console::fields::{Checkbox, Dropdown, TextField, filled, text, whole_number};
use crate::page::console::jobs::Jobs;
use crate::page::console::project::Project;
use crate::page::owner::Polled;
use crate::page::user_action::UserAction;

/// With fewer texts, distilling would take longer than labelling them all.
const WORTH_DISTILLING: u64 = 2_000;

/// The choices in the form.
#[derive(Clone, Copy)]
struct Learning {
    method: RwSignal<String>,
    models: RwSignal<String>,
    distil: RwSignal<bool>,
}

impl Learning {
    /// At first, the project's latest classifier's.
    fn of(project: Project) -> Self {
        let (learning, has_loaded) = project.form("learning", || {
            (
                Self { method: text("auto"), models: text(""), distil: RwSignal::new(false) },
                RwSignal::new(false),
            )
        });
        Effect::new(move || {
            let Some(jobs) = project.jobs.value.get().filter(|_| !has_loaded.get_untracked()) else { return };
            has_loaded.set(true);
            let latest =
                jobs.into_iter().find(|job| job.request.kind() == JobKind::Classifier).map(|job| job.request);
            let is_untouched = learning.chosen() == (Some("auto".into()), None);
            if let Some(JobRequest::Classifier { method: Some(method), models, distil, .. }) =
                latest.filter(|_| is_untouched)
            {
                learning.method.set(method);
                learning.distil.update(|ticked| *ticked |= distil);
                learning.models.set(models.unwrap_or_default());
            }
        });
        learning
    }

    fn chosen(self) -> (Option<String>, Option<String>) {
        (filled(self.method), filled(self.models).filter(|_| self.method.get_untracked() == "auto"))
    }
}

/// The tab that starts training jobs and lists them.
#[component]
pub fn Training(project: Project) -> impl IntoView {
    let all = Polled::<Vec<ProjectSummary>>::new(|| "projects".into(), |_| 60_000);
    let others = Memo::new(move |_| {
        let annotated = all.value.get().into_iter().flatten().filter(|other| other.annotations > 0);
        annotated
            .map(|other| other.name)
            .filter(|name| *name != *project.name.read_value())
            .collect::<Vec<_>>()
    });
    let user_action = UserAction::default();
    let (question, question_choice) = project.question_choice(|question| !question.is_any_of());
    let learning = Learning::of(project);
    let draw = move |_| {
        let (method, models) = learning.chosen();
        project.start(user_action, JobRequest::Curve { question: filled(question), method, models });
    };
    view! {
        <Classifier project others learning />
        <LiveAttention project models=Signal::derive(move || learning.chosen().1) />
        <section class="card">
            <h2>"Are highlights paying off, and would more annotations help?"</h2>
            <p>"This trains the method above 40 times, on more and more of your texts, with and without their highlights. It takes a few minutes."</p>
            <div class="fields">{question_choice} <button on:click=draw>"Draw the learning curve"</button></div>
            {user_action.view()}
            <Jobs project kind=JobKind::Curve max_shown=2 />
        </section>
        <Bundle project others />
    }
}

#[component]
fn Classifier(project: Project, others: Memo<Vec<String>>, learning: Learning) -> impl IntoView {
    let user_action = UserAction::default();
    let dev = text("");
    let start = move |_| {
        let (method, models) = learning.chosen();
        project.start(
            user_action,
            JobRequest::Classifier {
                method,
                models,
                dev: filled(dev),
                seed: 0,
                distil: learning.distil.get_untracked(),
            },
        );
    };
    let methods = project.options(|choices| choices.methods);
    let named = project.options(|choices| choices.models);
    let models = Signal::derive(move || {
        [(String::new(), "Those that suit the texts".into())]
            .into_iter()
            .chain(named.get())
            .collect::<Vec<_>>()
    });
    let checks = Signal::derive(move || {
        let projects = others.get().into_iter().map(|name| (name.clone(), format!("The project “{name}”")));
        [(String::new(), "Cross-validation".into())].into_iter().chain(projects).collect::<Vec<_>>()
    });
    view! {
        <section class="card">
            <h2>"Classifier"</h2>
            <Show when=move || learning.distil.get() || project.with(|summary| summary.items >= WORTH_DISTILLING)>
                <Checkbox label="Distil it: it labels many times as fast, but trains for longer and may be less accurate" value=learning.distil />
            </Show>
            <div class="fields">
                <Dropdown label="Method" value=learning.method options=methods /> <Dropdown label="Choose its settings by" value=dev options=checks />
                <Show when=move || learning.method.get() == "auto"><Dropdown label="Pretrained models" value=learning.models options=models /></Show>
                <button class="primary" on:click=start>"Train a classifier"</button>
            </div>
            <Show when=move || learning.method.get() == "auto">
                <p class="faint">"The first time, the server downloads the models: up to 1.1 GB. They read each text once, so training again is quicker."</p>
            </Show>
            <p class="faint">"With a random sample, it is then fitted five more times, to measure it on texts that it has not seen."</p>
            {user_action.view()}
            <Jobs project kind=JobKind::Classifier max_shown=5 />
        </section>
    }
}

#[component]
fn Bundle(project: Project, others: Memo<Vec<String>>) -> impl IntoView {
    let user_action = UserAction::default();
    let updates = text(1000);
    let sources = RwSignal::new(Vec::<String>::new());
    let restaurants = RwSignal::new(true);
    let adapt = RwSignal::new(true);
    let start = move |_| match whole_number(updates, "the updates") {
        Ok(updates) => {
            let restaurants = restaurants.get_untracked();
            let sources = sources.get_untracked();
            let adapt = adapt.get_untracked();
            project.start(user_action, JobRequest::Bundle { restaurants, sources, adapt, updates });
        }
        Err(cause) => user_action.run(async { Err(cause) }),
    };
    let source = move |name: String| {
        let label = format!("The project “{name}”");
        let toggle = move |event| {
            sources.write().retain(|source| *source != name);
            sources.write().extend(event_target_checked(&event).then(|| name.clone()));
        };
        view! { <label class="check"><input type="checkbox" on:change=toggle /> {label}</label> }
    };
    let restore =
        move |_| project.submit(user_action, Method::PUT, "/model", Publication { model: None }, || {});
    view! {
        <section class="card">
            <h2>"A bundle from other tasks"</h2>
            <p>
                "A bundle turns highlights into attention, for workers' pages and for the r2a method. Training your own is optional. "
                "It takes five to ten minutes without a GPU, and changes nothing until you publish it."
            </p>
            {move || match project.with(|summary| summary.training_model.clone()) {
                None => view! { <p>"This project starts from the server's own bundle."</p> }.into_any(),
                Some(id) => view! {
                    <div class="actions"><span>"This project uses bundle " <code>{id}</code></span> <button on:click=restore>"Go back to the server's own"</button></div>
                }.into_any(),
            }}
            <fieldset class="stack">
                <legend>"Source tasks to learn from"</legend>
                <Checkbox label="Restaurant reviews (a public corpus, which the server downloads)" value=restaurants />
                <For each=move || others.get() key=Clone::clone children=source />
            </fieldset>
            <Checkbox label="Adapt it to this project's texts" value=adapt />
            <div class="fields"><TextField label="Updates" kind="number" value=updates /> <button on:click=start>"Train a bundle"</button></div>
            {user_action.view()}
            <Jobs project kind=JobKind::Bundle max_shown=5 />
        </section>
    }
}
