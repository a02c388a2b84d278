//! Each label's share, overall or by a column.

use leptos::prelude::*;
use r2a_shared::api::Shares;

use super::{by_column, on_change};
use crate::page::console::fields::{Dropdown, options, text};
use crate::page::console::project::Project;
use crate::page::console::table::table;
use crate::page::location::encoded;
use crate::page::user_action::{Alert, UserAction};

#[component]
pub fn SharesCard(
    project: Project,
    question: String,
    columns: Memo<Vec<String>>,
    by: RwSignal<String>,
    proposers: Memo<Vec<String>>,
) -> impl IntoView {
    let [label, proposer] = [""; 2].map(text);
    let margin = text("0.03");
    let with_first = |first: &str, names: Vec<String>| -> Vec<_> {
        [(String::new(), first.into())]
            .into_iter()
            .chain(names.into_iter().map(|name| (name.clone(), name)))
            .collect()
    };
    let codebook = project.codebook().get_untracked();
    let labels = codebook.question(&question).map(|place| codebook.questions[place].label_names());
    let labels = with_first("All", labels.unwrap_or_default());
    let columns = Signal::derive(move || with_first("Nothing: all rows together", columns.get()));
    let sources = Signal::derive(move || with_first("The classifier, if there is one", proposers.get()));
    let margins = options([
        ("0.01", "±1 point"),
        ("0.02", "±2 points"),
        ("0.03", "±3 points"),
        ("0.05", "±5 points"),
        ("0.1", "±10 points"),
    ]);
    let query = Memo::new(move |_| {
        let chosen = [("label", label.get()), ("proposer", proposer.get())]
            .into_iter()
            .filter(|own| !own.1.is_empty());
        let chosen: String = chosen.map(|(name, value)| format!("&{name}={}", encoded(&value))).collect();
        format!("question={}{chosen}&{}", encoded(&question), by_column(&by.get()))
    });
    let shares = on_change::<Shares>(project, move || format!("/shares?{}", query.get()));
    let user_action = UserAction::default();
    let save = move |format: &'static str| {
        project.download(
            user_action,
            &format!("/shares/file?to={format}&{}", query.get_untracked()),
            &format!("shares.{format}"),
        )
    };
    let shown = move || {
        let shares = shares.value.get().filter(|_| shares.error.read().is_none())?;
        let figures = table(shares.table(margin.get().parse().ok()?));
        // The server has escaped the names in it.
        Some(view! { <div class="plot" inner_html=shares.chart></div> {figures} })
    };
    view! {
        <section class="card">
            <h2>"Shares"</h2>
            <div class="fields">
                <Dropdown label="Group by" value=by options=columns />
                <Dropdown label="Label" value=label options=labels />
                <Show when=move || !proposers.read().is_empty()><Dropdown label="Correct the labels of" value=proposer options=sources /></Show>
                <Dropdown label="Precision wanted" value=margin options=margins />
                <button on:click=move |_| save("svg")>"Save the chart"</button>
                <button on:click=move |_| save("csv")>"Save as CSV"</button>
            </div>
            {user_action.view()}
            <Alert cause=shares.error />
            {shown}
        </section>
    }
}
