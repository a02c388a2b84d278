//! Texts whose labels differ, with everyone's highlight on one copy, for the owner to settle.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{self, Disagreement, Role, Settlement};

use crate::page::answering::FEW_LABELS;
use crate::page::console::fields::{Checkbox, Dropdown, filled, options, text};
use crate::page::console::opinions::overlaid;
use crate::page::console::pager::show_list;
use crate::page::console::project::Project;
use crate::page::location::encoded;
use crate::page::owner::Polled;
use crate::page::user_action::{Alert, UserAction};

const PAGE: usize = 10;

/// The tab that lists disputed texts.
#[component]
pub fn Disagreements(project: Project) -> impl IntoView {
    let skip = RwSignal::new(0);
    let settled = RwSignal::new(false);
    let question = text("");
    let route = move || {
        let question = Some(question.get())
            .filter(|name| !name.is_empty())
            .map(|name| format!("&question={}", encoded(&name)));
        project.route(&format!(
            "/disagreements?settled={}&skip={}{}",
            settled.get(),
            skip.get(),
            question.unwrap_or_default()
        ))
    };
    // Fetched only when the page is turned, so that the list does not move while the owner works.
    let page = Polled::<api::Disagreements>::new(route, |_| 86_400_000);
    // A card stays where it is once ruled on, so that the next never slides under the pointer. The server's
    // list is then shorter by these.
    let gone = RwSignal::new(0_usize);
    let turn = move |to: usize| {
        gone.set(0);
        skip.set(to);
        page.refresh();
    };
    Effect::watch(move || (settled.get(), question.get()), move |_, _, _| turn(0), false);
    let total = move || page.value.read().as_ref().map_or(0, |page| page.total as usize);
    let is_empty = move || page.value.read().as_ref().is_some_and(|page| page.total == 0);
    let items = move || page.value.get().map(|page| page.items).unwrap_or_default();
    let card = move |item: Disagreement| {
        let on_ruling = move |is_settled| {
            let leaves = settled.try_get_untracked() != Some(is_settled);
            gone.try_update(|gone| *gone = if leaves { *gone + 1 } else { gone.saturating_sub(1) });
        };
        let answers = overlaid(&item.text, &item.opinions);
        view! { <article class="card">{answers} <Settling project item on_ruling /></article> }
    };
    let questions = untrack(|| project.with(|summary| summary.settings.codebook.questions.clone()));
    let questions = questions.into_iter().map(|question| (question.name.clone(), question.name));
    let questions: Vec<_> = options([("", "All")]).into_iter().chain(questions).collect();
    view! {
        <p class="faint">"Training reads every answer to an open text, and only those that agree with a settled one. Nobody's answer is changed."</p>
        {(questions.len() > 2).then(|| view! { <div class="fields"><Dropdown label="Question" value=question options=questions /></div> })}
        <Checkbox label="Show the settled texts" value=settled />
        <Alert cause=page.error />
        <Show when=is_empty>
            <p class="card">{move || if settled.get() { "Nothing has been settled." } else { "No text has labels that differ." }}</p>
        </Show>
        <For each=items key=|item| format!("{item:?}") children=card />
        <div class="actions pager" on:click=show_list>
            <Show when=move || { skip.get() > 0 }><button on:click=move |_| turn(0)>"Back to the first"</button></Show>
            <Show when=move || { skip.get() + PAGE < total() }>
                <button on:click=move |_| turn(skip.get_untracked() + PAGE - gone.get_untracked())>
                    {move || format!("Next, of {} more", total().saturating_sub(skip.get() + PAGE))}
                </button>
            </Show>
        </div>
    }
}

/// The buttons that settle one question of a text, or reopen it.
#[component]
fn Settling(
    project: Project,
    item: Disagreement,
    on_ruling: impl Fn(bool) + Copy + Send + Sync + 'static,
) -> impl IntoView {
    let user_action = UserAction::default();
    let own = |summary: &api::ProjectSummary| {
        let codebook = &summary.settings.codebook;
        codebook.question(&item.question).map(|place| codebook.questions[place].clone())
    };
    let question = untrack(|| project.with(own))?;
    let ruling = RwSignal::new(item.settled_labels.or(item.settled_label.map(|label| vec![label])));
    let settlement =
        StoredValue::new(Settlement { id: item.id, question: Some(item.question), ..Settlement::default() });
    let settle = move |labels: Option<Vec<String>>| {
        let settlement = Settlement { labels: labels.clone(), ..settlement.get_value() };
        project.submit(user_action, Method::POST, "/settlements", settlement, move || {
            on_ruling(labels.is_some());
            ruling.try_set(labels);
        });
    };
    // Among many labels, those that somebody gave come first, and the others are in a list.
    let is_offered = |label: &String| {
        question.labels.len() <= FEW_LABELS
            || item.opinions.iter().any(|opinion| opinion.label.as_ref() == Some(label))
    };
    let (offered, others): (Vec<_>, Vec<_>) = question.label_names().into_iter().partition(is_offered);
    let others: Vec<_> = others.into_iter().map(|label| (label.clone(), label)).collect();
    let is_any_of = question.is_any_of();
    let can_settle = project.allows(Role::Reviewer);
    let open = move || {
        let other = text("");
        let ticks: Vec<_> = offered.iter().map(|label| (label.clone(), RwSignal::new(false))).collect();
        let control = |(label, value): (String, RwSignal<bool>)| match is_any_of {
            true => view! { <Checkbox label value /> }.into_any(),
            false => {
                let words = label.clone();
                view! { <button on:click=move |_| settle(Some(vec![label.clone()]))>{words}</button> }
                    .into_any()
            }
        };
        let controls = ticks.iter().cloned().map(control).collect_view();
        let ticked = move |_| {
            let ticked =
                ticks.iter().filter(|(_, value)| value.get_untracked()).map(|(label, _)| label.clone());
            settle(Some(ticked.chain(filled(other)).collect()));
        };
        let list = (!others.is_empty()).then(|| view! { <Dropdown label="Another label" value=other options=[options([("", "–")]), others.clone()].concat() /> });
        let has_button = is_any_of || list.is_some();
        view! {
            <span>"Settle as"</span> {controls} {list}
            {has_button.then(|| view! { <button disabled=move || !is_any_of && other.read().is_empty() on:click=ticked>"Settle"</button> })}
        }
    };
    Some(view! {
        <div class="actions">
            {move || match ruling.get() {
                Some(labels) => view! {
                    <span class="ruling" role="status">"Settled as " <b>{if labels.is_empty() { "none of these".into() } else { labels.join(", ") }}</b></span>
                    <button hidden=!can_settle on:click=move |_| settle(None)>"Reopen"</button>
                }.into_any(),
                None => can_settle.then(&open).into_any(),
            }}
        </div>
        {user_action.view()}
    })
}
