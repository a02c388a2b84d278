//! Writing a practice or gold item, with its highlight, in the page.

use leptos::prelude::*;
use r2a_shared::api::Imported;
use serde_json::json;

use crate::page::console::fields::{Dropdown, TextArea, TextField, filled, options, text};
use crate::page::console::project::Project;
use crate::page::highlighter::Highlighter;
use crate::page::passage::{Draft, Passage};
use crate::page::user_action::UserAction;

/// The form for one practice or gold item.
#[component]
pub fn ItemForm(project: Project) -> impl IntoView {
    let labels = project.with(|summary| summary.settings.labels.clone());
    let user_action = UserAction::default();
    let draft = Draft::default();
    let kind = text("practice");
    let words = text("");
    let label = text(&labels[0]);
    let explanation = text("");
    Effect::new(move || draft.edit(Passage::new(&words.read()).unwrap_or_default()));
    let add = move |_| {
        let text = words.get_untracked();
        let label = label.get_untracked();
        let rationales = untrack(|| draft.highlights());
        let row = json!({"text": text, "label": label, "rationales": rationales, "explanation": filled(explanation)});
        let route = project.route(&format!("/items?name=item&as={}", kind.get_untracked()));
        user_action.run(async move {
            let imported: Imported = project.owner.upload(&route, row.to_string().into()).await?;
            project.refresh();
            words.try_set(String::new());
            explanation.try_set(String::new());
            Ok(if imported.items == 0 { "Its answer is updated." } else { "Added." }.into())
        });
    };
    let kinds = options([
        ("practice", "Practice: shown first, with feedback"),
        ("gold", "Gold: hidden among the texts, to score workers"),
    ]);
    let labels: Vec<_> = labels.into_iter().map(|label| (label.clone(), label)).collect();
    view! {
        <section class="card">
            <h2>"Write a practice or gold item"</h2>
            <TextArea label="Its text" value=words />
            <Show when=move || !draft.passage.read().words.is_empty()>
                <p class="faint">"Highlight the words that explain the right label."</p>
                <Highlighter draft weights=Signal::stored(None) busy=Signal::stored(false) pointed=RwSignal::new(None) />
            </Show>
            <div class="fields"><Dropdown label="Kind" value=kind options=kinds /> <Dropdown label="The right label" value=label options=labels /></div>
            <Show when=move || kind.get() == "practice"><TextField label="Explanation" help="Shown after the worker's try." value=explanation /></Show>
            <div class="actions"><button on:click=add>"Add the item"</button></div>
            {user_action.view()}
        </section>
    }
}
