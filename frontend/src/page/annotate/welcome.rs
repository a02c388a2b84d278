//! What an annotator reads and agrees to before they start.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{AttentionMode, MAX_NAME_CODE_POINTS, NAME_PARAMETER, Study};

use super::failures::describe_entry;
use super::link::Link;
use super::login::Login;
use crate::page::browser::{focused, revealed};
use crate::page::client::Failure;
use crate::page::language::{ELEMENT, t, with_element};

/// The terms, the annotator's id if it is needed, and the buttons to agree or decline.
#[component]
pub fn Welcome(
    study: StoredValue<Study>,
    link: StoredValue<Link>,
    /// The login of an annotator who agreed to an earlier text.
    earlier: Option<Login>,
    on_enter: impl Fn(Login) + Copy + Send + Sync + 'static,
) -> impl IntoView {
    let known = link.read_value().annotator.clone();
    let needs_id = known.is_none();
    let annotator = RwSignal::new(known.unwrap_or_default());
    let refusal = RwSignal::new(None::<String>);
    let busy = RwSignal::new(false);
    let terms_read = Trigger::new();
    let is_name = study.read_value().id_parameter.as_deref() == Some(NAME_PARAMETER);
    let (heading, agree) = match earlier {
        Some(_) => (t!("new-terms"), t!("agree-carry-on")),
        None => (t!("welcome"), t!("agree-start")),
    };
    let earlier = StoredValue::new(earlier);
    let answer = move |agreed| async move {
        let name = annotator.get_untracked();
        let version = study.read_value().consent_version;
        let answered = match earlier.get_value() {
            Some(login) => Some(login.answer_consent(agreed, version).await),
            None => None,
        };
        let entered = match answered {
            None | Some(Err(Failure::Unauthorized(_))) => {
                link.get_value().enter(&name, agreed, version).await
            }
            Some(answered) => answered,
        };
        // The text may have changed while they read it.
        if let Err(Failure::Refused(_)) = entered
            && let Some(latest) = link.get_value().study(earlier.get_value().as_ref()).await
        {
            study.set_value(latest);
            terms_read.notify();
        }
        busy.set(false);
        match entered {
            Ok(login) => {
                link.write_value().annotator = Some(name);
                link.write_value().replaced = None;
                on_enter(login);
            }
            Err(failure) => refusal.set(Some(describe_entry(&failure))),
        }
    };
    let enter = move |agreed| {
        if annotator.read_untracked().trim().is_empty() {
            return refusal.set(Some(if is_name { t!("name-missing") } else { t!("id-missing") }));
        }
        if !std::mem::replace(&mut *busy.write(), true) {
            spawn_local_scoped_with_cancellation(answer(agreed));
        }
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        enter(true);
    };
    view! {
        <form class="card prose" on:submit=submit>
            <h1 tabindex="-1" node_ref=focused()>{heading}</h1>
            {move || {
                terms_read.track();
                view! { <Terms study /> }
            }}
            {needs_id.then(|| view! {
                <label class="field">
                    {if is_name { t!("your-name") } else { t!("your-id") }}
                    <input type="text" dir="auto" maxlength=MAX_NAME_CODE_POINTS autocomplete="off" spellcheck="false" bind:value=annotator />
                </label>
            })}
            <div class="actions">
                <button class="primary" type="submit">{agree}</button>
                <button type="button" on:click=move |_| enter(false)>{t!("decline")}</button>
            </div>
            // Below the buttons, which it would otherwise move.
            <p class="alert" role="alert">{move || refusal.get().map(|cause| view! { <span node_ref=revealed()>{cause}</span> })}</p>
        </form>
    }
}

/// The instructions and the consent text.
#[component]
pub fn Terms(study: StoredValue<Study>) -> impl IntoView {
    let Study { consent, worker_limit: annotator_limit, practice, .. } = study.get_value();
    let length = annotator_limit.map(|limit| t!("text-limit", count = limit) + " ");
    view! {
        <Instructions study mode=study.read_value().attention.mode />
        <p>
            {length} {(!practice.is_empty()).then(|| t!("practice-first") + " ")}
            {t!("can-leave")}
        </p>
        <h2>{t!("consent")}</h2>
        {(!consent.trim().is_empty()).then(|| view! { <p class="given" dir="auto">{consent}</p> })}
        <p>{t!("what-is-stored")}</p>
    }
}

/// The owner's instructions, and how to highlight.
#[component]
pub fn Instructions(study: StoredValue<Study>, mode: AttentionMode) -> impl IntoView {
    let Study { instructions, instructions_html, codebook, .. } = study.get_value();
    let has_several =
        codebook.asked().count() > 1 || codebook.questions.iter().any(|question| question.is_any_of());
    let given = (!instructions.trim().is_empty()).then(|| match instructions_html {
        // The server has made it safe.
        Some(html) => view! { <div class="given markdown" dir="auto" inner_html=html></div> }.into_any(),
        None => view! { <p class="given" dir="auto">{instructions}</p> }.into_any(),
    });
    let marked = view! { <span class="key-mark">{t!("how-to-marked")}</span> };
    view! {
        {given}
        <p>{with_element(t!("how-to", marked = ELEMENT), marked)} " " <span class="for-touch">{t!("how-to-touch")}</span></p>
        {has_several.then(|| view! { <p>{t!("how-to-several")}</p> })}
        {(mode != AttentionMode::Off).then(|| view! { <p>{t!("how-to-tint")}</p> })}
    }
}
