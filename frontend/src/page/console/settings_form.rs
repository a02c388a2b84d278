//! One form for the settings of a new project and of an existing one.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use r2a_shared::api::{AttentionSetting, Completion, Settings, SettingsPatch, SignedLinks, TextOrder};

use super::codebook::{CodebookEditor, CodebookField};
use super::fields::{Checkbox, Dropdown, TextArea, TextField, filled, options, text, whole_number};
use crate::page::language;
use crate::page::user_action::{ActionResult, UserAction, ask_before_leaving};

/// The form, filled in from `settings`. `on_save` gets the new settings, or what is wrong with them.
#[component]
pub fn SettingsForm(
    settings: Settings,
    /// It gets the form's settings as the form goes, if they have not been saved.
    left_with: StoredValue<Option<Settings>>,
    /// What the form held when it was last saved. It is set as the form opens, unless that is with `left_with`.
    saved: StoredValue<Option<Settings>>,
    user_action: UserAction,
    action: &'static str,
    on_save: impl Fn(ActionResult<Settings>) + 'static,
    /// The project's columns that can be context.
    #[prop(optional, into)]
    columns: Signal<Vec<String>>,
    /// Whether all but the labels is under "More settings".
    #[prop(optional)]
    is_folded: bool,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let earlier = left_with.write_value().take();
    let is_resumed = earlier.is_some();
    let settings = earlier.unwrap_or(settings);
    let maybe = |value: &Option<String>| text(value.as_deref().unwrap_or_default());
    let codebook = CodebookField::new(&settings);
    let instructions = text(&settings.instructions);
    let language = maybe(&settings.language);
    let context = RwSignal::new(settings.context.clone());
    let chosen_before = settings.context.clone();
    let offered = Memo::new(move |_| {
        let mut offered: Vec<String> = chosen_before.clone();
        for column in columns.get() {
            if !offered.iter().any(|other| other.to_lowercase() == column.trim().to_lowercase()) {
                offered.push(column.trim().into());
            }
        }
        offered
    });
    let consent = text(&settings.consent);
    let overlap = text(settings.overlap);
    let double_coding = text(settings.double_coding);
    let extra_overlap = text(settings.extra_overlap);
    let order = text(settings.order.name());
    let gold_every = text(settings.gold_every);
    let lease = text(settings.lease_seconds);
    let limit = maybe(&settings.worker_limit.map(|limit| limit.to_string()));
    let attention = text(settings.attention.name());
    let require_highlight = RwSignal::new(settings.require_highlight);
    let platform = text(match (settings.is_for_prolific(), settings.is_for_platform()) {
        (true, _) => "prolific",
        (false, true) => "other",
        (false, false) => "none",
    });
    let asks_name = RwSignal::new(settings.asks_for_names());
    let id = maybe(&settings.id_parameter);
    let session = maybe(&settings.session_parameter);
    let url = maybe(&settings.finished.url);
    let code = maybe(&settings.finished.code);
    let no_consent = maybe(&settings.no_consent.url);
    let no_work = maybe(&settings.no_work.url);
    let signed = settings.signed_links.clone();
    let workspace = maybe(&signed.as_ref().map(|signed| signed.workspace.clone()));
    let domain = maybe(&signed.map(|signed| signed.domain).or_else(|| window().location().hostname().ok()));
    let read = move || {
        let platform = platform.get_untracked();

        let mut read = Settings {
            codebook: codebook.read(),
            labels: settings.labels.clone(),
            overlap: whole_number(overlap, "the workers for each text")?.unwrap_or(1),
            double_coding: whole_number(double_coding, "the per cent to double-code")?.unwrap_or(0),
            extra_overlap: whole_number(extra_overlap, "the extra workers")?.unwrap_or(1),
            order: TextOrder::ALL
                .into_iter()
                .find(|own| own.name() == order.get_untracked())
                .unwrap_or(settings.order),
            instructions: instructions.get_untracked(),
            language: filled(language),
            context: context.get_untracked(),
            consent: consent.get_untracked(),
            attention: AttentionSetting::ALL
                .into_iter()
                .find(|mode| mode.name() == attention.get_untracked())
                .unwrap_or(settings.attention),
            require_highlight: require_highlight.get_untracked(),
            worker_limit: whole_number(limit, "the texts for each worker")?.filter(|&limit| limit > 0),
            gold_every: whole_number(gold_every, "the gold items' spacing")?.unwrap_or(settings.gold_every),
            lease_seconds: whole_number(lease, "the seconds")?.unwrap_or(settings.lease_seconds),
            id_parameter: filled(id)
                .filter(|_| platform == "other")
                .or(asks_name.get_untracked().then(|| "worker".into())),
            session_parameter: filled(session).filter(|_| platform == "other"),
            signed_links: filled(workspace)
                .filter(|_| platform == "prolific")
                .map(|workspace| SignedLinks { domain: filled(domain).unwrap_or_default(), workspace }),
            finished: Completion { url: filled(url), code: filled(code) },
            no_consent: Completion { url: filled(no_consent), ..settings.no_consent.clone() },
            no_work: Completion { url: filled(no_work), ..settings.no_work.clone() },
            state: settings.state,
        };
        if platform == "prolific" {
            read.use_prolific();
        }
        ActionResult::Ok(read)
    };
    let read = StoredValue::new(read);
    let read = move || read.read_value()();
    match is_resumed {
        true => user_action.say("This form has changes of yours that are not saved. A reload discards them."),
        false => saved.set_value(read().ok()),
    }
    ask_before_leaving(move || read().ok() != saved.get_value());
    on_cleanup(move || {
        left_with.set_value(read().ok().filter(|read| Some(read) != saved.read_value().as_ref()))
    });
    let with_limit = move |read: Settings| {
        let had_platform = saved.read_value().as_ref().is_some_and(Settings::needs_limit);
        if read.needs_limit() && !had_platform && filled(limit).is_none() {
            let cause = "fill in “Texts for each worker”, or the platform's first participant would be given every text. 0 means no limit";
            return Err(cause.into());
        }
        Ok(read)
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        on_save(read().and_then(with_limit));
    };
    let modes = options([
        ("live", "As they highlight"),
        ("after", "After they submit"),
        ("off", "Never"),
        ("random", "Half of them, at random, to see if it sways them"),
    ]);
    let orders = options([
        ("random", "At random"),
        ("model", "By a model, which finds rare cases and widens the shares"),
        ("import", "As they were uploaded, which gives no shares or accuracy"),
    ]);
    let mut languages = options([("", "That of their browser")]);
    languages.extend(language::names());
    let platforms = options([
        ("none", "None: I hand out the link"),
        ("prolific", "Prolific"),
        ("other", "Another platform"),
    ]);
    let optional = view! {
        <TextArea label="Instructions" help="What should a worker judge? The page itself explains how to highlight. You can use Markdown, such as **bold** and lists." value=instructions />
        <Show when=move || !offered.read().is_empty()>
            <fieldset class="stack">
                <legend>"Columns that workers see above a text"</legend>
                <div class="fields"><For each=move || offered.get() key=String::clone children=move |column| column_box(column, context) /></div>
            </fieldset>
        </Show>
        <div class="fields">
            <TextField label="Workers for each text" help="Two or more show how far they agree." kind="number" value=overlap />
            <TextField label="Texts for each worker" help="Empty or 0 for no limit. A crowd platform needs a number." kind="number" value=limit />
            <Dropdown label="Language of the workers' page" value=language options=languages />
        </div>
        <Checkbox label="Require a highlight" value=require_highlight />
        <Show when=move || platform.get() == "none"><Checkbox label="Ask each worker for their name" value=asks_name /></Show>
        <details>
            <summary>"Order and double coding"</summary>
            <div class="fields">
                <Dropdown label="Texts are handed out" value=order options=orders />
                <TextField label="Per cent to double-code" help="Chosen at random, to measure agreement." kind="number" value=double_coding />
                <TextField label="Extra workers on those" kind="number" value=extra_overlap />
            </div>
        </details>
        <details>
            <summary>"Consent, attention and timing"</summary>
            <TextArea label="Consent text" help="Workers must agree to it first, and again if you change it." value=consent />
            <div class="fields">
                <Dropdown label="Workers see the attention" value=attention options=modes />
                <TextField label="One text in so many is gold" kind="number" value=gold_every />
                <TextField label="Seconds that a text is kept for a quiet worker" kind="number" value=lease />
            </div>
        </details>
        <details open=platform.get_untracked() != "none">
            <summary>"Crowd platform"</summary>
            <div class="fields">
                <Dropdown label="Platform" value=platform options=platforms />
                <Show when=move || platform.get() == "prolific">
                    <TextField label="Prolific workspace id" help="With it, only links that Prolific has signed let people in. The study needs its secure external URL." value=workspace />
                    <TextField label="This server's domain, as in the study's URL" value=domain />
                </Show>
                <Show when=move || platform.get() == "other">
                    <TextField label="The link's parameter for the worker's id" value=id required=true />
                    <TextField label="Its parameter for the submission, if any" value=session />
                </Show>
            </div>
            <div class="fields">
                <TextField label="Completion URL" help="{id} stands for the worker's id." kind="url" value=url />
                <TextField label="Completion code" help="By default, the URL's cc." value=code />
                <TextField label="URL for those who decline" kind="url" value=no_consent />
                <TextField label="URL for those with nothing to do" kind="url" value=no_work />
            </div>
        </details>
    };
    let optional = optional.into_any();
    let optional = match is_folded {
        true => {
            view! { <details><summary>"More settings"</summary><div class="stack">{optional}</div></details> }
                .into_any()
        }
        false => optional,
    };
    view! {
        <form class="card" on:submit=submit>
            {children.map(|children| children())}
            <CodebookEditor field=codebook />
            {optional}
            <div class="actions"><button class="primary">{action}</button></div>
            {user_action.view()}
        </form>
    }
}

fn column_box(column: String, chosen: RwSignal<Vec<String>>) -> impl IntoView {
    let words = format!("{column:.60}");
    let is_chosen = chosen.read_untracked().contains(&column);
    let toggle = move |event| {
        chosen.write().retain(|other| *other != column);
        chosen.write().extend(event_target_checked(&event).then(|| column.clone()));
    };
    view! { <label class="check"><input type="checkbox" checked=is_chosen on:change=toggle /> <bdi>{words}</bdi></label> }
}

/// A patch of only what differs, so that it does not undo changes made elsewhere.
pub fn changes(from: &Settings, to: &Settings) -> SettingsPatch {
    let changes = SettingsPatch::between(from, to);
    // The form has asked for it, so even no limit is a choice.
    if to.needs_limit() && !from.needs_limit() {
        changes.with("worker_limit", to.worker_limit)
    } else {
        changes
    }
}
