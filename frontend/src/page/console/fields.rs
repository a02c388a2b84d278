//! Form controls, each with its label.

use leptos::prelude::*;

#[component]
pub fn Line(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] help: &'static str,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    view! {
        <label class="field">{label} <small>{help}</small> <input type=kind min="0" required=required autocomplete="off" bind:value=value /></label>
    }
}

#[component]
pub fn Lines(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(optional)] help: &'static str,
) -> impl IntoView {
    view! { <label class="field">{label} <small>{help}</small> <textarea rows="3" dir="auto" bind:value=value></textarea></label> }
}

#[component]
pub fn Check(#[prop(into)] label: String, value: RwSignal<bool>) -> impl IntoView {
    view! { <label class="check"><input type="checkbox" bind:checked=value /> {label}</label> }
}

/// The options are `(value, words)`.
#[component]
pub fn Pick(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(into)] options: Signal<Vec<(String, String)>>,
) -> impl IntoView {
    let option = move |(own, words): (String, String)| {
        let chosen = own.clone();
        view! { <option value=own prop:selected=move || value.get() == chosen>{words}</option> }
    };
    view! {
        <label class="field">
            {label}
            <select on:change=move |event| value.set(event_target_value(&event))>
                {move || options.get().into_iter().map(option).collect_view()}
            </select>
        </label>
    }
}

pub fn options<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(value, words)| (value.into(), words.into())).into()
}

pub fn text(value: impl ToString) -> RwSignal<String> {
    RwSignal::new(value.to_string())
}

/// The field's text, unless it is blank.
pub fn filled(field: RwSignal<String>) -> Option<String> {
    Some(field.read_untracked().trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn whole(field: RwSignal<String>, what: &str) -> Result<Option<u32>, String> {
    filled(field).map(|text| text.parse().map_err(|_| format!("{what} must be a whole number"))).transpose()
}
