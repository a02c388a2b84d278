//! The link to hand out, how far the study has got, and its export.

use gloo_net::http::Method;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{
    ANNOTATIONS_FOR_ATTENTION, AttentionExperiment, AttentionSetting, Invitation, Invite, ProjectState,
    QuestionReport, Report, Role, SettingsPatch, Study,
};

use crate::page::answering::FEW_LABELS;
use crate::page::browser::select_all;
use crate::page::client::{Failure, call};
use crate::page::console::address::Tab;
use crate::page::console::fields::{Dropdown, options, text};
use crate::page::console::invites;
use crate::page::console::project::Project;
use crate::page::console::table::table;
use crate::page::location::{is_local, root};
use crate::page::user_action::{Alert, UserAction, confirmed};
use crate::page::wording::{counted, number, seconds};

/// The tab with the progress, the link and the export.
#[component]
pub fn Overview(project: Project) -> impl IntoView {
    let report = project.report();
    let is_owner = project.allows(Role::Owner);
    let experiment = Memo::new(move |_| report.value.read().as_ref()?.attention_experiment.clone());
    view! {
        <Alert cause=report.error />
        {move || report.value.get().map(|report| view! { <Figures project report /> })}
        {is_owner.then(|| view! { <Link project /> })}
        {move || experiment.get().map(|experiment| view! {
            <section class="card"><h2>{AttentionExperiment::TITLE}</h2> {table(experiment.table())}</section>
        })}
        {is_owner.then(|| view! { <Export project /> })}
    }
}

#[component]
fn Figures(project: Project, report: Report) -> impl IntoView {
    if report.items == 0 {
        return view! {
            <section class="card">
                <h2>"There are no texts yet"</h2>
                <div class="actions">{project.link(Tab::Texts, "primary", "Add texts")}</div>
            </section>
        }
        .into_any();
    }
    let wanted = report.annotations_wanted;
    let figure = |name: &'static str, value: String, note: String| view! { <div><dt>{name}</dt> <dd><b>{value}</b> <small>{note}</small></dd></div> };
    let active = report.workers.iter().filter(|annotator| annotator.summary.answered > 0).count();
    let excluded = report.workers.iter().filter(|annotator| annotator.summary.excluded).count();
    let without = if excluded > 0 {
        format!(", leaving out {}", counted(excluded, "excluded worker"))
    } else {
        String::new()
    };
    let disagreements: u64 = report.questions.iter().map(|question| question.disagreements).sum();
    let offers_attention = report.annotations >= ANNOTATIONS_FOR_ATTENTION
        && untrack(|| {
            project.with(|summary| {
                summary.model.is_none() && summary.settings.attention != AttentionSetting::Off
            })
        });
    let only = (report.questions.len() == 1).then_some(&report.first);
    let hours = report
        .median_seconds
        .map(|seconds| seconds * report.annotations_left as f64 / 3600.0)
        .filter(|hours| *hours >= 0.1);
    view! {
        <section class="card">
            <h2>"Progress"</h2>
            <label class="progress">
                <progress max=wanted value=wanted.saturating_sub(report.annotations_left)></progress>
                <span>{format!("{} of {} complete", number(report.complete_items), counted(report.items, "text"))}</span>
            </label>
            <dl class="figures">
                {figure("Annotations", number(report.annotations), format!("by {}", counted(active, "worker")))}
                {figure("Median time a text", seconds(report.median_seconds), hours.map(|hours| format!("{hours:.1} hours of work left")).unwrap_or_default())}
                {only.map(|only| view! {
                    {figure("Agreement on labels", alpha(only.label_alpha), verdict(only))}
                    {figure("Agreement on words", alpha(only.highlight_alpha), "usually well below labels".into())}
                })}
            </dl>
            {only.is_none().then(|| questions_table(&report.questions))}
            <p class="faint">
                {match only {
                    Some(only) => format!(
                        "Agreement is Krippendorff's alpha, over {} with several answers: 1 is perfect, and 0 is chance. \
                         Training would read {}{without}: {}, with a disputed text under each of its labels. ",
                        counted(only.compared_items, "text"), counted(only.training_texts, "text"), label_counts(only, usize::MAX)
                    ),
                    None => format!("Agreement is Krippendorff's alpha, which is ordinal for a scale{without}: 1 is perfect, and 0 is chance. A disputed text counts under each of its labels. "),
                }}
                "These figures are renewed every five seconds."
            </p>
            <div class="actions">
                {project.link(Tab::Train, "button", "Train a classifier")}
                <a class="button" href=project.href(Tab::Figures)>"Shares and accuracy"</a>
                {offers_attention.then(|| project.link(Tab::Train, "button", "Teach the live attention"))}
                {(disagreements > 0).then(|| view! {
                    <a class="button" href=project.href(Tab::Disagreements)>{format!("Review {}", counted(disagreements, "disagreement"))}</a>
                })}
            </div>
        </section>
    }
    .into_any()
}

fn alpha(alpha: Option<f64>) -> String {
    alpha.map_or("–".into(), |alpha| format!("{alpha:.2}"))
}

/// With the interval, which must agree.
fn verdict(question: &QuestionReport) -> String {
    let Some([low, high]) = question.label_alpha_interval else {
        return if question.compared_items == 0 {
            "needs two answers to a text"
        } else {
            "only one label so far"
        }
        .into();
    };
    let words = match (low, high) {
        (0.8.., _) => "reliable",
        (0.667.., _) => "at least fair",
        (_, ..0.667) => "low: check the instructions",
        _ => "not yet clear",
    };
    let digits = if high - low < 0.02 { 4 } else { 2 };
    format!("{low:.digits$} to {high:.digits$}, {words}")
}

/// The texts under each of the first `most` labels.
fn label_counts(question: &QuestionReport, most: usize) -> String {
    let counts = question.labels.iter().take(most).map(|count| {
        let agreement = count.alpha.map(|own| format!(" (agreement {own:.2})"));
        // Two numbers side by side would read as one.
        let label = match count.label.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            true => format!("of “{}”", count.label),
            false => count.label.clone(),
        };
        format!("{} {label}{}", number(count.texts), agreement.unwrap_or_default())
    });
    counts.chain((question.labels.len() > most).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}

fn questions_table(questions: &[QuestionReport]) -> impl IntoView + use<> {
    let row = |question: &QuestionReport| {
        view! {
            <tr>
                <th scope="row"><bdi>{question.question.clone()}</bdi></th>
                <td>{alpha(question.label_alpha)} <small>{verdict(question)}</small></td>
                <td>{alpha(question.highlight_alpha)}</td>
                <td class="wide">{number(question.training_texts)} <small>{label_counts(question, FEW_LABELS)}</small></td>
            </tr>
        }
    };
    view! {
        <div class="scroll" tabindex="0" role="group" aria-label="Questions">
            <table>
                <thead><tr><th>"Question"</th> <th>"Agreement on labels"</th> <th>"On words"</th> <th>"Texts to train on"</th></tr></thead>
                <tbody>{questions.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
}

#[component]
fn Link(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let name = project.name;
    let invite = RwSignal::new(None::<String>);
    let url = move || {
        let link = project.with(|summary| Some(summary.settings.link(&invite.get()?)))?;
        Some(root()? + &link)
    };
    let make = move |message: &'static str| {
        let made = project.change::<Invite, _>(Method::POST, "/invites", ());
        let name = name.get_value();
        user_action.run(async move {
            let made = made.await?;
            invites::save(&name, &made.invite);
            invite.try_set(Some(made.invite));
            Ok(message.into())
        });
    };
    // It may have been withdrawn in another browser, or by a restore.
    let saved = invites::load(&name.read_value());
    let is_checking = RwSignal::new(saved.is_some());
    spawn_local_scoped_with_cancellation(async move {
        let Some(saved) = saved else { return };
        match call::<Study>(Method::POST, "study", None, &Invitation { invite: saved.clone() }).await {
            Err(Failure::Unauthorized(_)) => {
                make("The earlier link has been withdrawn, so this is a new one.")
            }
            _ => invite.set(Some(saved)),
        }
        is_checking.set(false);
    });
    let withdraw = move |_| {
        let name = name.get_value();
        if confirmed("Withdraw every link to this project? Workers who have started can carry on.") {
            project.submit(user_action, Method::DELETE, "/invites", (), move || {
                invites::remove(&name);
                invite.try_set(None);
            });
        }
    };
    let state = Memo::new(move |_| project.with(|summary| summary.settings.state));
    let button = move |to: ProjectState, words: &'static str| {
        let change = move |_| {
            if to != ProjectState::Closed
                || confirmed(
                    "Close the study? Workers finish the texts that they have open, and are then done.",
                )
            {
                project.submit(
                    user_action,
                    Method::PUT,
                    "/settings",
                    SettingsPatch::default().with("state", to),
                    || {},
                );
            }
        };
        view! { <button disabled=move || state.get() == to on:click=change>{words}</button> }
    };
    let is_local = root().is_some_and(|root| is_local(&root));
    view! {
        <section class="card">
            <h2>"Workers' link"</h2>
            <div class="actions">
                {button(ProjectState::Open, "Open the study")} {button(ProjectState::Paused, "Pause")} {button(ProjectState::Closed, "Close")}
                <button on:click=withdraw>"Withdraw all links"</button>
            </div>
            <p role="status">{move || match state.get() {
                ProjectState::Open => "The study is open.",
                ProjectState::Paused => "The study is paused: workers are told to wait.",
                ProjectState::Closed => "The study is closed: workers are told that they are done.",
            }}</p>
            {move || url().map(|url| view! {
                <label class="field">
                    "Link to hand out"
                    <input type="text" readonly prop:value=url.clone() on:focus=select_all />
                </label>
                {is_local.then(|| view! {
                    <p class="faint">"This link works only on this computer. For other people, start the server with --addr 0.0.0.0:8080, and open the console at this computer's network address."</p>
                })}
                <div class="actions"><a class="primary" href=url target="_blank" rel="noreferrer">"Annotate it yourself"</a></div>
            })}
            <Show when=move || invite.read().is_none() && !is_checking.get()>
                <div class="actions"><button class="primary" on:click=move |_| make("")>"Make a link"</button></div>
            </Show>
            {user_action.view()}
        </section>
    }
}

#[component]
fn Export(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let format = text("csv");
    let rows = text("annotations");
    let download = move |_| {
        let format = format.get_untracked();
        let rows = rows.get_untracked();
        let exports = project.choices.value.get_untracked().unwrap_or_default().exports;
        let chosen = exports.into_iter().find(|choice| choice.name == format);
        let Some(ending) = chosen.and_then(|choice| choice.ending) else { return };
        project.download(
            user_action,
            &format!("/export?to={format}&rows={rows}"),
            &format!("{rows}.{ending}"),
        );
    };
    let formats = project.options(|choices| choices.exports);
    let kinds = options([
        ("annotations", "Every annotation"),
        ("training", "What training reads"),
        ("gold", "Answers to gold items"),
        ("items", "The texts, with any labels that have no annotator"),
        ("reviews", "Your reviews of a machine's answers"),
        ("skips", "Skips, with their reasons"),
    ]);
    view! {
        <section class="card">
            <h2>"Export"</h2>
            <div class="fields">
                <Dropdown label="Rows" value=rows options=kinds /> <Dropdown label="Format" value=format options=formats />
                <button on:click=download>"Download"</button>
            </div>
            {user_action.view()}
        </section>
    }
}
