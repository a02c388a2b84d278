//! All of a project's texts, with a search and filters.

use leptos::prelude::*;
use r2a_shared::api::{FoundTexts, Role, TextSearch, TextState};

use crate::page::console::fields::{Checkbox, Dropdown, TextField, text};
use crate::page::console::found_texts::FoundList;
use crate::page::console::project::Project;

/// The tab that lists the texts.
#[component]
pub fn Browse(project: Project) -> impl IntoView {
    let ([words, state, label, column, value], with_note) =
        project.form("search", || ([""; 5].map(text), RwSignal::new(false)));
    let search = Memo::new(move |_| {
        let cell = Some((column.get(), value.get()))
            .filter(|(column, value)| !column.is_empty() && !value.trim().is_empty());
        let (question, label) =
            label.get().split_once('\n').map(|(question, label)| (question.into(), label.into())).unzip();
        TextSearch {
            words: words.get(),
            state: TextState::ALL
                .into_iter()
                .find(|(_, title)| *title == state.get())
                .map(|(state, _)| state),
            question,
            label,
            with_note: with_note.get(),
            cells: cell.into_iter().collect(),
            ..TextSearch::default()
        }
    });
    let found = RwSignal::new(None::<FoundTexts>);
    let columns = Memo::new(move |_| any_or(found.get().into_iter().flat_map(|found| found.columns)));
    let states = any_or(TextState::ALL.map(|(_, title)| title.into()));
    let codebook = project.codebook();
    // No name has a line break, so one divides the question from the label.
    let labels = Memo::new(move |_| {
        let questions = &codebook.read().questions;
        let labels = questions
            .iter()
            .flat_map(|question| question.labels.iter().map(|label| (&question.name, &label.name)));
        let option = |(question, label): (&String, &String)| {
            (
                format!("{question}\n{label}"),
                if questions.len() > 1 { format!("{question}: {label}") } else { label.clone() },
            )
        };
        any_or([]).into_iter().chain(labels.map(option)).collect::<Vec<_>>()
    });
    let help = match project.allows(Role::Owner) {
        true => "In the texts, their ids and their other cells. Put a phrase in quotes.",
        false => "In the texts and their ids. Put a phrase in quotes.",
    };
    view! {
        <section class="card" role="search" aria-label="Texts">
            <TextField label="Search" help kind="search" value=words />
            <div class="fields">
                <Dropdown label="State" value=state options=states />
                <Dropdown label="Label" value=label options=labels />
                <Show when=move || { columns.read().len() > 1 }>
                    <Dropdown label="Column" value=column options=columns /> <TextField label="Its value" value=value />
                </Show>
            </div>
            <Checkbox label="Only texts with a worker's note" value=with_note />
        </section>
        <section class="card"><FoundList project search found /></section>
    }
}

fn any_or(names: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
    [(String::new(), "Any".into())]
        .into_iter()
        .chain(names.into_iter().map(|name| (name.clone(), name)))
        .collect()
}
