//! The controls that say how a file is to be read.

use leptos::prelude::*;
use r2a_shared::api::FilePreview;

use crate::page::console::fields::{Checkbox, Dropdown, TextArea, TextField, options, text};
use crate::page::console::project::Project;
use crate::page::location::encoded;

/// Each role's name, which is also that of its column by default, and its label.
const ROLES: [(&str, &str); 6] = [
    ("text", "Text column"),
    ("id", "Id column"),
    ("label", "Label column"),
    ("rationales", "Highlights column"),
    ("annotator", "Annotator column"),
    ("question", "Question column"),
];
const LABEL_ROLE: usize = 2;
const QUESTION_ROLE: usize = 5;
const TEXT_NAMES: [&str; 7] = ["text", "review", "comment", "sentence", "body", "content", "message"];
/// Stands for "whatever the format has", which another tool's file needs.
const USUAL: &str = "\n";
/// The parameters that are left out while they are blank.
const OTHERS: [&str; 8] =
    ["from", "offsets", "sheet", "question", "header_row", "description_rows", "rationales_as", "where"];

/// What the owner has chosen.
#[derive(Clone, Copy)]
pub struct ReadingForm {
    roles: [RwSignal<String>; ROLES.len()],
    others: [RwSignal<String>; OTHERS.len()],
    /// The parameter that `wide_columns` go in, unless the labels are in one column.
    wide_kind: RwSignal<String>,
    wide_columns: RwSignal<Vec<String>>,
    missing: RwSignal<String>,
    label_separator: RwSignal<String>,
    ignore_quotes: RwSignal<bool>,
    literal_quotes: RwSignal<bool>,
}

impl ReadingForm {
    /// With nothing chosen.
    pub fn new() -> Self {
        Self {
            roles: ROLES.map(|_| text(USUAL)),
            others: OTHERS.map(|_| text("")),
            wide_kind: text(""),
            wide_columns: RwSignal::default(),
            missing: text(""),
            label_separator: text(USUAL),
            ignore_quotes: RwSignal::new(false),
            literal_quotes: RwSignal::new(false),
        }
    }

    /// The field of one of the simple parameters.
    pub fn other(self, name: &str) -> RwSignal<String> {
        self.others[OTHERS.iter().position(|own| *own == name).expect("it is listed")]
    }

    /// Forgets what was chosen for another file.
    pub fn clear(self) {
        self.roles.iter().chain([&self.label_separator]).for_each(|field| field.set(USUAL.into()));
        self.others.iter().chain([&self.wide_kind, &self.missing]).for_each(|field| field.set(String::new()));
        self.wide_columns.set(Vec::new());
        self.ignore_quotes.set(false);
        self.literal_quotes.set(false);
    }

    /// Reads another sheet, whose columns are its own.
    pub fn choose_sheet(self, sheet: String) {
        let format = self.other("from").get_untracked();
        self.clear();
        self.other("from").set(format);
        self.other("sheet").set(sheet);
    }

    /// Chooses a likely text column, if the file cannot be read without one, and returns whether it did.
    pub fn suggest(self, preview: &FilePreview) -> bool {
        let likely = TEXT_NAMES
            .iter()
            .find_map(|name| preview.columns.iter().find(|own| own.eq_ignore_ascii_case(name)));
        let is_needed = preview.rows.is_empty() && self.roles[0].get_untracked() == USUAL;
        let column = likely.filter(|column| is_needed && !column.eq_ignore_ascii_case("text"));
        column.inspect(|&column| self.roles[0].set(column.clone())).is_some()
    }

    /// Its parameters, each after an `&`.
    pub fn query(self) -> String {
        let wide_kind = self.wide_kind.get();
        let roles =
            ROLES.iter().zip(self.roles).map(|((role, _), column)| (format!("{role}_column"), column.get()));
        let roles = roles
            .enumerate()
            .filter(|(role, _)| *role != LABEL_ROLE || wide_kind.is_empty())
            .map(|(_, pair)| pair);
        let chosen = roles
            .chain([("label_separator".into(), self.label_separator.get())])
            .filter(|pair| pair.1 != USUAL);
        let others = OTHERS.iter().zip(self.others).map(|(name, value)| (name.to_string(), value.get()));
        let others = others.chain([
            ("missing".into(), self.missing.get()),
            (wide_kind.clone(), self.wide_columns.read().join("\n")),
        ]);
        let flags = [("ignore_quotes", self.ignore_quotes), ("literal_quotes", self.literal_quotes)];
        let flags = flags.map(|(name, is_set)| (name.into(), is_set.get().to_string()));
        let all = chosen
            .chain(others.filter(|(name, value)| !name.is_empty() && !value.trim().is_empty()))
            .chain(flags);
        all.map(|(name, value)| format!("&{name}={}", encoded(&value))).collect()
    }
}

/// For each column, what the server is told and what the owner sees.
pub fn choices(preview: &FilePreview) -> Vec<(String, String)> {
    let choice = |(place, (name, title)): (usize, (&String, &String))| {
        let is_shared = preview.columns.iter().filter(|other| other.eq_ignore_ascii_case(name)).count() > 1;
        match is_shared || name.is_empty() || name.contains('\n') || name.starts_with('#') {
            true => (format!("#{}", place + 1), format!("{title} (column {})", place + 1)),
            false => (name.clone(), title.clone()),
        }
    };
    preview.columns.iter().zip(&preview.titles).enumerate().map(choice).collect()
}

/// A workbook's sheets, if it has several.
#[component]
pub fn SheetChoice(form: ReadingForm, preview: RwSignal<Option<FilePreview>>) -> impl IntoView {
    let sheets = Memo::new(move |_| preview.get().map(|preview| preview.sheets).unwrap_or_default());
    let read = Memo::new(move |_| preview.get()?.sheet);
    let option = move |name: String| {
        let own = name.clone();
        view! { <option value=name.clone() prop:selected=move || read.read().as_ref() == Some(&own)>{name.clone()}</option> }
    };
    view! {
        <Show when=move || { sheets.read().len() > 1 }>
            <div class="fields">
                <label class="field">
                    "Sheet"
                    <select on:change=move |event| form.choose_sheet(event_target_value(&event))>
                        <option value="" disabled prop:selected=move || read.read().is_none()>"–"</option>
                        {move || sheets.get().into_iter().map(option).collect_view()}
                    </select>
                </label>
            </div>
        </Show>
    }
}

/// Which column holds what.
#[component]
pub fn ColumnChoices(form: ReadingForm, columns: Memo<Vec<(String, String)>>) -> impl IntoView {
    let role = move |index: usize| {
        let (name, label) = ROLES[index];
        let choices = Signal::derive(move || {
            let (usual, others): (Vec<_>, Vec<_>) =
                columns.get().into_iter().partition(|column| column.0.eq_ignore_ascii_case(name));
            let first = (USUAL.into(), usual.into_iter().next().map_or("–".into(), |column| column.1));
            let none = (index > 0).then(|| (String::new(), "None".into()));
            [first].into_iter().chain(none).chain(others).collect::<Vec<_>>()
        });
        view! { <Show when=move || index != LABEL_ROLE || form.wide_kind.read().is_empty()><Dropdown label value=form.roles[index] options=choices /></Show> }
    };
    let kinds = options([
        ("", "One column, or none"),
        ("code_columns", "Several code columns, or a 0/1 column for each code"),
        ("coder_columns", "A column for each coder"),
        ("answer_columns", "A column for each question"),
    ]);
    let tick = move |(column, title): (String, String)| {
        let own = StoredValue::new(column);
        let toggle = move |event| {
            let mut chosen = form.wide_columns.write();
            chosen.retain(|other| *other != *own.read_value());
            chosen.extend(event_target_checked(&event).then(|| own.get_value()));
        };
        let is_ticked = move || form.wide_columns.read().contains(&own.read_value());
        view! { <label class="check"><input type="checkbox" prop:checked=is_ticked on:change=toggle /> <bdi>{title}</bdi></label> }
    };
    view! {
        <div class="fields">{(0..QUESTION_ROLE).map(role).collect_view()}</div>
        <details>
            <summary>"Questions and earlier coding"</summary>
            <div class="fields">
                {role(QUESTION_ROLE)}
                <Dropdown label="Earlier coding is in" value=form.wide_kind options=kinds />
            </div>
            <Show when=move || !form.wide_kind.read().is_empty()>
                <div class="fields" role="group" aria-label="Those columns"><For each=move || columns.get() key=Clone::clone children=tick /></div>
            </Show>
        </details>
    }
}

/// The rarer options. [`about_file`](crate::page::console::messages::about_file) names them by their labels.
#[component]
pub fn MoreOptions(project: Project, form: ReadingForm) -> impl IntoView {
    let imports = project.options(|choices| choices.imports);
    let formats = Signal::derive(move || [options([("", "By the file's name")]), imports.get()].concat());
    let named = |first: &str, names: &[&str]| {
        [(String::new(), first.to_owned())]
            .into_iter()
            .chain(names.iter().map(|name| (name.to_string(), name.to_string())))
            .collect::<Vec<_>>()
    };
    let units = named("The format's own", &["code-points", "utf16", "graphemes", "bytes"]);
    let indices = named("Whatever fits", &["characters", "words", "words-from-1", "mask"]);
    let separators = options([(USUAL, "–"), ("", "Nothing"), ("#", "#"), (";", ";"), (",", ","), ("|", "|")]);
    view! {
        <details>
            <summary>"Rows and missing values"</summary>
            <div class="fields">
                <TextField label="Missing values" help="Such as -99, NA." value=form.missing />
                <Dropdown label="Between a cell's labels" value=form.label_separator options=separators />
            </div>
            <TextArea label="Only the rows where" help="One on each line, such as Finished=True or Country!=UK." value=form.other("where") />
            <div class="fields">
                <TextField label="The header's row" kind="number" value=form.other("header_row") />
                <TextField label="Rows under it that are no texts" kind="number" value=form.other("description_rows") />
            </div>
        </details>
        <details>
            <summary>"Format and offsets"</summary>
            <div class="fields">
                <Dropdown label="Format" value=form.other("from") options=formats />
                <Dropdown label="Offsets count" value=form.other("offsets") options=units />
                <Dropdown label="A list of numbers marks" value=form.other("rationales_as") options=indices />
            </div>
            <Checkbox label="Trust offsets over quotes" value=form.ignore_quotes />
            <Checkbox label="Quotation marks are only text" value=form.literal_quotes />
        </details>
    }
}
