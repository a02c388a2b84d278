//! A file, previewed as it would be read, with a choice of its columns.

use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{FilePreview, Imported, ImportedProposals, PreviewRow, advice};
use wasm_bindgen::JsValue;
use web_sys::FileList;

use super::reading_form::{ColumnChoices, MoreOptions, ReadingForm, SheetChoice, choices};
use crate::page::console::fields::{Checkbox, Dropdown, TextField, filled, options, text};
use crate::page::console::messages::about_file;
use crate::page::console::project::Project;
use crate::page::direction::direction_of;
use crate::page::location::encoded;
use crate::page::user_action::{Alert, UserAction};
use crate::page::wording::{counted, sentence};

/// Enough for five of the longest texts. A workbook or a Parquet file can only be read whole.
const PREVIEW_BYTES: i32 = 4 << 20;
/// The kind of row that a file has unless the owner says otherwise.
const TEXTS: &str = "work";
const PROPOSALS: &str = "proposals";
/// Stands for the confidence column that the server looks for.
const USUAL: &str = "\n";

/// The form that previews and imports a file.
#[component]
pub fn Upload(project: Project) -> impl IntoView {
    let user_action = UserAction::default();
    let input = NodeRef::<Input>::new();
    // A file may need a label that is first added under Settings.
    let (files, form, kind, skip_empty) = project.form("upload", || {
        (RwSignal::new_local(None::<FileList>), ReadingForm::new(), text(TEXTS), RwSignal::new(false))
    });
    let [proposer, confidence] = project.form("proposer", || [text(""), text(USUAL)]);
    input.on_load(move |input| input.set_files(files.read_untracked().as_ref()));
    let file = move || files.read().as_ref()?.get(0);
    let preview = RwSignal::new(None::<FilePreview>);
    let error = RwSignal::new(None);
    let query = Memo::new(move |_| Some(format!("name={}{}", encoded(&file()?.name()), form.query())));
    Effect::new(move || {
        let (Some(query), Some(file)) = (query.get(), file()) else { return preview.set(None) };
        let name = format!("{}.{}", file.name().to_lowercase(), form.other("from").get_untracked());
        let is_read_whole = name.contains(".xls") || name.contains(".parquet");
        let start =
            if is_read_whole { Ok(file.into()) } else { file.slice_with_i32_and_i32(0, PREVIEW_BYTES) };
        let route = format!("previews?{query}&project={}", encoded(&project.name.read_value()));
        spawn_local_scoped_with_cancellation(async move {
            let shown =
                project.owner.upload::<FilePreview>(&route, start.map_or(JsValue::NULL, Into::into)).await;
            if shown.as_ref().is_ok_and(|shown| form.suggest(shown)) {
                return;
            }
            error.set(shown.as_ref().map_or_else(|cause| Some(about_file(cause)), faults));
            preview.set(shown.ok());
        });
    });
    let pick = move |_| {
        form.clear();
        kind.set(TEXTS.into());
        skip_empty.set(false);
        confidence.set(USUAL.into());
        preview.set(None);
        error.set(None);
        user_action.clear();
        files.set(input.get_untracked().and_then(|input| input.files()));
    };
    let request = Memo::new(move |_| preview.read().as_ref().and_then(missing_choice));
    let import = move |_| {
        let (Some(query), Some(upload)) = (query.get_untracked(), untrack(file)) else { return };
        let kind = kind.get_untracked();
        let route = project.route(&match &kind[..] {
            PROPOSALS => {
                let proposer = filled(proposer).map(|name| format!("&proposer={}", encoded(&name)));
                let column = Some(confidence.get_untracked()).filter(|column| column != USUAL);
                let column = column.map(|column| format!("&confidence_column={}", encoded(&column)));
                format!("/proposals?{query}{}{}", proposer.unwrap_or_default(), column.unwrap_or_default())
            }
            _ => format!("/items?{query}&as={kind}&skip_empty={}", skip_empty.get_untracked()),
        });
        user_action.run(async move {
            let body = upload.clone().into();
            let outcome = match &kind[..] {
                PROPOSALS => project.owner.upload(&route, body).await.map(
                    |ImportedProposals { rows, proposals, warnings }| {
                        (
                            format!(
                                "Read {}: kept {}.",
                                counted(rows, "row"),
                                counted(proposals, "proposal")
                            ),
                            warnings,
                        )
                    },
                ),
                _ => project.owner.upload(&route, body).await.map(|imported| in_words(imported, &kind)),
            };
            let (said, warnings) = outcome.map_err(|cause| about_file(&cause))?;
            project.refresh();
            // Another file may have been chosen meanwhile.
            if untrack(file).as_ref() == Some(&upload) {
                files.set(None);
                input.try_get_untracked().flatten().inspect(|input| input.set_value(""));
            }
            Ok(warnings.iter().fold(said, |said, warning| format!("{said} Note: {}.", about_file(warning))))
        });
    };
    let columns = Memo::new(move |_| preview.read().as_ref().map(choices).unwrap_or_default());
    let kinds = options([
        (TEXTS, "Texts to annotate"),
        ("practice", "Practice items, with their labels"),
        ("gold", "Gold items, with their labels"),
        (PROPOSALS, "Another model's labels, for texts that are here already"),
    ]);
    let confidences = Signal::derive(move || {
        let own =
            preview.get().into_iter().flat_map(|preview| preview.columns).filter(|name| !name.is_empty());
        let usual = options([(USUAL, "“confidence”, if there is one"), ("", "None")]);
        usual.into_iter().chain(own.map(|name| (name.clone(), name))).collect::<Vec<_>>()
    });
    let codebook = project.codebook();
    let questions = Memo::new(move |_| {
        let names =
            codebook.get().questions.into_iter().map(|question| (question.name.clone(), question.name));
        options([("", "The question that each row names")]).into_iter().chain(names).collect::<Vec<_>>()
    });
    view! {
        <section class="card">
            <h2>"Upload a file"</h2>
            <label class="field">
                "File" <small>"A spreadsheet (CSV or Excel) with a header, Parquet, plain text, JSON, or an export from a survey, a crowd platform or another annotation tool."</small>
                <input type="file" node_ref=input on:change=pick />
            </label>
            <div class="stack" hidden=move || query.read().is_none()>
                <SheetChoice form preview />
                <Show when=move || !columns.read().is_empty()><ColumnChoices form columns /></Show>
                <p class="notice" role="status">{move || request.get().map(|request| view! { <span>{request}</span> })}</p>
                <Alert cause=error />
                {move || preview.get().filter(|preview| !preview.rows.is_empty()).map(table)}
                <MoreOptions project form />
                <div class="fields">
                    <Dropdown label="The rows are" value=kind options=kinds />
                    <Show when=move || { questions.read().len() > 2 }><Dropdown label="Their labels answer" value=form.other("question") options=questions /></Show>
                </div>
                <Show when=move || kind.get() == PROPOSALS fallback=move || view! { <Checkbox label="Allow rows with no text, which nobody will annotate" value=skip_empty /> }>
                    <div class="fields">
                        <TextField label="The model's name" value=proposer />
                        <Dropdown label="Confidence column" value=confidence options=confidences />
                    </div>
                </Show>
                <div class="actions">
                    <button class="primary" disabled=move || request.read().is_some() on:click=import>{move || if user_action.busy.get() { "Importing…" } else { "Import" }}</button>
                </div>
            </div>
            {user_action.view()}
        </section>
    }
}

/// What an import of this kind of row has added, and its warnings.
fn in_words(imported: Imported, kind: &str) -> (String, Vec<String>) {
    let Imported { rows, items, annotations, unattributed_labels, warnings } = imported;
    let noun = if kind == TEXTS { "text".into() } else { format!("{kind} item") };
    let mut said = format!(
        "Read {}: added {} and {}.",
        counted(rows, "row"),
        counted(items, &noun),
        counted(annotations, "annotation")
    );
    if unattributed_labels > 0 {
        said += &format!(" Kept {} with no annotator.", counted(unattributed_labels, "label"));
    }
    (said, warnings)
}

/// What the owner has yet to say of a file that has nothing wrong with it.
fn missing_choice(preview: &FilePreview) -> Option<&'static str> {
    let is_advised = |advice| preview.faults.first().is_some_and(|fault| fault.ends_with(advice));
    if preview.sheets.len() > 1 && preview.sheet.is_none() {
        Some("Choose the sheet to read.")
    } else if is_advised(advice::TEXT_COLUMN) && !preview.columns.is_empty() && preview.rows.is_empty() {
        Some("Choose the text column above. If the first row is a text, add a header above it.")
    } else if is_advised(advice::LABEL_COLUMNS) {
        Some(
            "Several columns may hold labels. Choose the label column or None, or say where the earlier coding is.",
        )
    } else {
        None
    }
}

fn faults(preview: &FilePreview) -> Option<String> {
    let faults = about_file(&preview.faults.join("\n"));
    (!faults.is_empty() && missing_choice(preview).is_none())
        .then(|| format!("the file cannot be read like this\n{faults}"))
}

fn unknown_labels(labels: &[String]) -> Option<impl IntoView + use<>> {
    let labels: Vec<_> = labels.iter().map(|label| format!("“{label:.40}”")).collect();
    let words = format!(
        "The project has no label {}. Choose None as the label column, which your sheet then keeps as it is, or add the labels under Settings.",
        labels.join(" or ")
    );
    (!labels.is_empty()).then(|| view! { <p class="flagged">{words}</p> })
}

fn table(preview: FilePreview) -> impl IntoView {
    let row = |PreviewRow { id, text, question, label, quotes, annotator }| {
        let direction = direction_of(&text);
        view! { <tr><td>{id}</td> <td class="wide" dir=direction>{text}</td> <td>{question.map(|name| name + ": ")} {label}</td> <td>{quotes.join(" … ")}</td> <td>{annotator}</td></tr> }
    };
    view! {
        <div class="scroll" tabindex="0" role="group" aria-label="The first rows">
            <table>
                <caption>"The first rows, as they will be read"</caption>
                <thead><tr><th>"Id"</th> <th>"Text"</th> <th>"Label"</th> <th>"Highlights"</th> <th>"Annotator"</th></tr></thead>
                <tbody>{preview.rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
        {unknown_labels(&preview.unknown_labels)}
        {preview.warnings.iter().map(|warning| view! { <p class="faint">{sentence(&about_file(warning))}</p> }).collect_view()}
    }
}
