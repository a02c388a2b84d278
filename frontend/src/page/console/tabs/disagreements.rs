//! Texts whose labels differ, with everyone's highlight on one copy, for the owner to settle.

use gloo_net::http::Method;
use leptos::prelude::*;
use r2a_shared::api::{self, Disagreement, Settlement};

use crate::page::console::fields::Checkbox;
use crate::page::console::opinions::overlaid;
use crate::page::console::project::Project;
use crate::page::owner::Polled;
use crate::page::user_action::{Alert, UserAction};

const PAGE: usize = 10;

/// The tab that lists disputed texts.
#[component]
pub fn Disagreements(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let skip = RwSignal::new(0);
    let settled = RwSignal::new(false);
    let route =
        move || project.route(&format!("/disagreements?settled={}&skip={}", settled.get(), skip.get()));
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
    Effect::watch(move || settled.get(), move |_, _, _| turn(0), false);
    let total = move || page.value.read().as_ref().map_or(0, |page| page.total as usize);
    let is_empty = move || page.value.read().as_ref().is_some_and(|page| page.total == 0);
    let items = move || page.value.get().map(|page| page.items).unwrap_or_default();
    let card = move |item: Disagreement| {
        let id = StoredValue::new(item.id.clone());
        let ruling = RwSignal::new(item.settled_label.clone());
        let button = move |words: String, label: Option<String>| {
            let settle = move |_| {
                let settlement = Settlement { id: id.get_value(), label: label.clone() };
                let label = label.clone();
                project.submit(user_action, Method::POST, "/settlements", settlement, move || {
                    let leaves = settled.try_get_untracked() != Some(label.is_some());
                    gone.try_update(|gone| *gone = if leaves { *gone + 1 } else { gone.saturating_sub(1) });
                    ruling.try_set(label);
                });
            };
            view! { <button on:click=settle>{words}</button> }
        };
        let labels = untrack(|| project.with(|summary| summary.settings.labels.clone()));
        view! {
            <article class="card">
                {overlaid(&item.text, &item.opinions)}
                <div class="actions">
                    {move || match ruling.get() {
                        Some(label) => view! { <span class="ruling" role="status">"Settled as " <b>{label}</b></span> {button("Reopen".into(), None)} }.into_any(),
                        None => view! {
                            <span>"Settle as"</span> {labels.iter().map(|label| button(label.clone(), Some(label.clone()))).collect_view()}
                        }.into_any(),
                    }}
                </div>
            </article>
        }
    };
    view! {
        <p class="faint">"Training reads every answer to an open text, and only those that agree with a settled one. Nobody's answer is changed."</p>
        <Checkbox label="Show the settled texts" value=settled />
        <Alert cause=page.error />
        {user_action.view()}
        <Show when=is_empty>
            <p class="card">{move || if settled.get() { "Nothing has been settled." } else { "No text has labels that differ." }}</p>
        </Show>
        <For each=items key=|item| format!("{item:?}") children=card />
        <div class="actions">
            <Show when=move || { skip.get() > 0 }><button on:click=move |_| turn(0)>"Back to the first"</button></Show>
            <Show when=move || { skip.get() + PAGE < total() }>
                <button on:click=move |_| turn(skip.get_untracked() + PAGE - gone.get_untracked())>
                    {move || format!("Next, of {} more", total().saturating_sub(skip.get() + PAGE))}
                </button>
            </Show>
        </div>
    }
}
