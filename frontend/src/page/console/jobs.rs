//! A project's jobs of one kind: how each is getting on, and what it made.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{Job, JobKind, JobProgress, JobRequest, JobResult, JobState, Publication, Verdict};
use r2a_shared::tables::rough_time;

use super::address::Tab;
use super::attention::before_and_after;
use super::charts::{CurveChart, LossChart};
use super::messages::about_job;
use super::project::Project;
use crate::page::user_action::{UserAction, confirmed};
use crate::page::wording::{counted, sentence, share};

/// The jobs of one kind: the latest `max_shown`, and any other that is active or published.
#[component]
pub fn Jobs(
    project: Project,
    kind: JobKind,
    max_shown: usize,
    /// Which of those to list.
    #[prop(default = |_| true)]
    is_listed: fn(&JobRequest) -> bool,
) -> impl IntoView {
    let show_all = RwSignal::new(false);
    let all = Memo::new(move |_| {
        project
            .jobs
            .value
            .get()
            .into_iter()
            .flatten()
            .filter(|job| job.request.kind() == kind && is_listed(&job.request))
            .collect::<Vec<_>>()
    });
    let shown = move || {
        let wanted = |(index, job): &(usize, Job)| {
            show_all.get() || *index < max_shown || job.state.is_active() || is_published(project, job)
        };
        all.get().into_iter().enumerate().filter(wanted).map(|(_, job)| job).collect::<Vec<_>>()
    };
    // A row is drawn again only when its state changes, so that its buttons stay put while it runs.
    let row = move |job: Job| {
        let id = job.id.clone();
        let progress = Memo::new(move |_| {
            all.read().iter().find(|job| job.id == id).map(|job| job.progress.clone()).unwrap_or_default()
        });
        view! { <Row project job progress /> }
    };
    view! {
        <For each=shown key=|job| (job.id.clone(), job.state as u8) children=row />
        <Show when=move || { shown().len() < all.read().len() }>
            <div class="actions"><button on:click=move |_| show_all.set(true)>"Show earlier ones"</button></div>
        </Show>
    }
}

fn verdict_lines(project: Project, verdicts: Vec<Verdict>) -> impl IntoView {
    let has_several = untrack(|| project.with(|summary| summary.settings.codebook.questions.len() > 1));
    let line = |Verdict { question, label, dev, headline, summary, .. }| {
        let subject =
            has_several.then_some(question).into_iter().chain(label).map(|name| format!("{name}: "));
        let texts = dev.map_or("On the random sample. ".into(), |dev| format!("On the dev set “{dev}”. "));
        view! { <p><bdi>{subject.collect::<String>()}</bdi> {texts} <b>{headline}</b> " " {summary}</p> }
    };
    verdicts.into_iter().map(line).collect_view()
}

/// What the classifier's figures say, or that it has none.
fn verdicts_view(project: Project, verdicts: Vec<Verdict>) -> impl IntoView {
    let words = match verdicts.iter().any(|verdict| verdict.dev.is_none()) {
        true => "See every label's figures, and the shares",
        false => "It has no figures for this project, since those need a random sample",
    };
    view! { {verdict_lines(project, verdicts)} <p><a href=project.href(Tab::Figures)>{words}</a></p> }
}

/// The classifier that filled a sheet, with its own figures. It need not be the latest.
fn filled_by(project: Project, classifier: &str) -> Option<impl IntoView + use<>> {
    let job = project.jobs.value.get_untracked()?.into_iter().find(|job| job.id == classifier)?;
    let JobResult::Classifier { method, annotations, verdicts, .. } = job.result? else { return None };
    let about = format!("Its classifier was {method}, trained on {}.", counted(annotations, "annotation"));
    Some(view! { <p>{about}</p> {verdict_lines(project, verdicts)} })
}

/// A heading, and a list.
fn listed(lines: &[String]) -> Option<impl IntoView + use<>> {
    let (heading, lines) = lines.split_first()?;
    let lines = lines.iter().map(|line| view! { <li>{line.clone()}</li> }).collect_view();
    Some(view! { <p>{heading.clone()}</p> <ul class="candidates">{lines}</ul> })
}

fn is_published(project: Project, job: &Job) -> bool {
    let made = job.result.as_ref().and_then(JobResult::model);
    made.is_some()
        && project.with(|summary| {
            [&summary.model, &summary.training_model].iter().any(|model| model.as_ref() == made)
        })
}

#[component]
fn Row(project: Project, job: Job, progress: Memo<JobProgress>) -> impl IntoView {
    let user_action = UserAction::default();
    let state = job.state;
    let route = StoredValue::new(format!("/jobs/{}", job.id));
    let started = String::from(
        js_sys::Date::new(&(job.created as f64 * 1000.0).into())
            .to_locale_string("default", &js_sys::Object::new()),
    );
    let cancel =
        move |_| project.submit(user_action, Method::POST, &(route.get_value() + "/cancellation"), (), || {});
    let delete = move |_| {
        if confirmed("Delete this job, and what it made?") {
            project.submit(user_action, Method::DELETE, &route.read_value(), (), || {});
        }
    };
    let download = job.request.file_name().filter(|_| state == JobState::Done).map(|file| {
        let words = format!("Download the {}", job.request.kind().name());
        view! { <button on:click=move |_| project.download(user_action, &(route.get_value() + "/file"), &file)>{words}</button> }
    });
    let status = match state {
        JobState::Queued => "Waiting for its turn",
        JobState::Running => "Running",
        JobState::Done => "Done",
        JobState::Failed => "Failed",
        JobState::Cancelled => "Cancelled",
    };
    let stage = move || {
        let JobProgress { stage, step, steps, seconds_left, .. } = progress.get();
        let stage =
            seconds_left.map(|seconds| format!("{stage}: {} left", rough_time(seconds))).unwrap_or(stage);
        view! { <label class="progress"><progress max=steps value=steps.map(|_| step)></progress> <span>{stage}</span></label> }
    };
    let losses = Memo::new(move |_| progress.read().losses.clone());
    let chart = move || {
        Some(losses.get()).filter(|curves| !curves.is_empty()).map(|curves| view! { <LossChart curves /> })
    };
    let warnings = move || {
        let notes = progress.get().notes.into_iter();
        notes
            .filter_map(|note| {
                Some(view! { <p class="flagged">{sentence(&about_job(note.strip_prefix("warning: ")?))}</p> })
            })
            .collect_view()
    };
    let kind = job.request.kind().name();
    let (classifier, min_confidence) = match &job.request {
        JobRequest::Labels { classifier, min_confidence, .. } => (classifier.clone(), *min_confidence),
        _ => (None, None),
    };
    let curve_method =
        if let JobRequest::Curve { method, .. } = &job.request { method.clone() } else { None };
    let publishing = move |model: String| {
        let model = StoredValue::new(Some(model));
        let publish = move |_| {
            project.submit(
                user_action,
                Method::PUT,
                "/model",
                Publication { model: model.get_value() },
                || {},
            )
        };
        let is_unused = Memo::new(move |_| project.with(|summary| summary.model != *model.read_value()));
        // A refusal to delete it while it was published no longer holds.
        Effect::watch(move || is_unused.get(), move |_, _, _| user_action.clear(), false);
        view! {
            <Show when=move || is_unused.get() fallback=|| view! { <p><b>"Published."</b> " Open pages take it up at their next text."</p> }>
                <div class="actions"><button class="primary" on:click=publish>"Publish to the project"</button></div>
            </Show>
        }
    };
    let outcome = job.result.map(|result| match result {
        JobResult::Classifier { method, annotations, explanation, verdicts, left_out, agreement, .. } => view! {
            <p>
                <b>{method}</b> {format!(", trained on {}. ", counted(annotations, "annotation"))}
                <a href=project.href(Tab::Use)>"Try it"</a>
            </p>
            {verdicts_view(project, verdicts)}
            {left_out.iter().map(|cause| view! { <p class="flagged">{sentence(&about_job(cause))}</p> }).collect_view()}
            {[explanation].iter().chain(&agreement).map(|lines| listed(lines)).collect_view()}
        }
        .into_any(),
        JobResult::Bundle { model, accuracies } => {
            let tasks: Vec<_> = accuracies.iter().map(|(task, accuracy)| format!("{task} {}", share(accuracy.map(Into::into)))).collect();
            view! {
                <p>"Bundle " <code>{model.clone()}</code> {format!(". Accuracy on its source tasks: {}.", tasks.join(", "))}</p>
                {publishing(model)}
            }
            .into_any()
        }
        JobResult::Attention { model, learnt } => view! { {before_and_after(learnt)} {publishing(model)} }.into_any(),
        JobResult::Curve(curve) => view! { <p>"The method is " <b>{curve_method}</b> "."</p> <CurveChart curve /> }.into_any(),
        JobResult::Styles { .. } => view! { <p>"The styles are in the table above."</p> }.into_any(),
        JobResult::Labels { items, blank, sent } => {
            let sent = sent.zip(min_confidence).map(|(sent, least)| format!(" Workers get the {} of which it was less than {} sure next.", counted(sent, "text"), share(Some(least.into()))));
            let blank = (blank > 0).then(|| format!(" An answer is missing in {}.", counted(blank, "row")));
            view! { <p>{format!("Labelled {}.", counted(items, "row"))} {blank} {sent}</p> {classifier.and_then(|id| filled_by(project, &id))} }.into_any()
        }
    });
    view! {
        <article class="job" data-kind=kind data-state=status>
            <div class="toolbar">
                <p><b>{status}</b> <small>{started} {move || Some(progress.get().device).filter(|device| !device.is_empty()).map(|device| format!(" · {device}"))}</small></p>
                {download}
                {match state.is_active() {
                    true => view! { <button on:click=cancel>"Cancel"</button> }.into_any(),
                    false => view! { <button on:click=delete>"Delete"</button> }.into_any(),
                }}
            </div>
            {(state == JobState::Running).then_some(stage)}
            {job.error.map(|cause| view! { <p class="flagged">{sentence(&about_job(&cause))}</p> })}
            {outcome}
            {user_action.view()}
            {warnings}
            <details open=state.is_active() hidden=move || losses.read().is_empty() && progress.read().notes.is_empty()>
                <summary>"Loss curves and notes"</summary>
                {chart}
                <p class="rows faint" tabindex="0">{move || about_job(&progress.read().notes.join("\n"))}</p>
            </details>
        </article>
    }
}
