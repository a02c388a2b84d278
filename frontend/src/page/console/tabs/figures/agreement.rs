//! Agreement by label and by pair of annotators.

use leptos::prelude::*;
use r2a_shared::api::CoderAgreement;

use super::on_change;
use crate::page::console::address::Tab;
use crate::page::console::project::Project;
use crate::page::console::table::table;
use crate::page::user_action::Alert;

#[component]
pub fn AgreementCard(project: Project, question: RwSignal<String>) -> impl IntoView {
    let all = on_change::<Vec<CoderAgreement>>(project, || "/agreement".into());
    let own = Memo::new(move |_| all.value.get()?.into_iter().find(|own| own.question == question.get()));
    let tables = move || {
        let own = own.get()?;
        if own.pairs.is_empty() {
            let settings = view! { <a href=project.href(Tab::Settings)>"Settings"</a> };
            return Some(view! { <p>"No text has two answers yet. To measure agreement, double-code some in " {settings} "."</p> }.into_any());
        }
        let by_pair = Some(own.pairs_label_tables()).filter(|tables| !tables.is_empty()).map(|tables| {
            view! { <details><summary>"Each pair, by label"</summary> {tables.into_iter().map(table).collect_view()}</details> }
        });
        let alpha = view! { <p>"Krippendorff's alpha is on the " <a href=project.href(Tab::Overview)>"Overview"</a> "."</p> };
        Some(view! { {alpha} {table(own.label_table())} {table(own.pair_table())} {by_pair} }.into_any())
    };
    view! { <section class="card"><h2>"Agreement"</h2> <Alert cause=all.error /> {tables}</section> }
}
