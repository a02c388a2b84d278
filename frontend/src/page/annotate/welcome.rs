use leptos::prelude::*;
use leptos::task::spawn_local;
use r2a_shared::api::Study;

use super::entrance::{Link, Pass};
use crate::page::browser::focused;
use crate::page::wording::sentence;

#[component]
pub fn Welcome(
    study: StoredValue<Study>,
    link: StoredValue<Link>,
    pass: RwSignal<Option<Pass>>,
) -> impl IntoView {
    let known = link.read_value().worker.clone();
    let (needs_id, worker) = (known.is_none(), RwSignal::new(known.unwrap_or_default()));
    let (refusal, busy) = (RwSignal::new(None::<String>), RwSignal::new(false));
    let is_name = study.read_value().id_parameter.as_deref() == Some("worker");
    let enter = move |agreed| {
        if worker.read_untracked().trim().is_empty() {
            return refusal
                .set(Some(format!("Type your {} first.", if is_name { "name" } else { "participant id" })));
        }
        if !std::mem::replace(&mut *busy.write(), true) {
            spawn_local(async move {
                let entered = link.get_value().enter(worker.get_untracked(), agreed).await;
                busy.set(false);
                match entered {
                    Ok(entered) => {
                        link.write_value().worker = Some(worker.get_untracked());
                        pass.set(Some(entered));
                    }
                    Err(cause) => refusal.set(Some(sentence(&cause))),
                }
            });
        }
    };
    view! {
        <section class="card prose">
            <h1 tabindex="-1" node_ref=focused()>"Before you start"</h1>
            <Terms study />
            {needs_id.then(|| view! {
                <label class="field">
                    {if is_name { "Your name" } else { "Your participant id, which the link did not hold" }}
                    <input type="text" autocomplete="off" spellcheck="false" bind:value=worker />
                </label>
            })}
            <p class="alert" role="alert">{move || refusal.get().map(|cause| view! { <span>{cause}</span> })}</p>
            <div class="actions">
                <button class="primary" on:click=move |_| enter(true)>"I agree, start"</button>
                <button on:click=move |_| enter(false)>"I do not agree"</button>
            </div>
        </section>
    }
}

#[component]
pub fn Terms(study: StoredValue<Study>) -> impl IntoView {
    let Study { consent, worker_limit, practice, .. } = study.get_value();
    let length = worker_limit.map(|limit| format!("There are up to {limit} texts. "));
    view! {
        <Instructions study />
        <p>
            {length} {(!practice.is_empty()).then_some("A short practice comes first. ")}
            "You can close this page, and carry on later from the same link."
        </p>
        <h2>"Consent"</h2>
        {(!consent.trim().is_empty()).then(|| view! { <p class="given" dir="auto">{consent}</p> })}
        <p>"Your labels, your highlights and the time that each text takes you are stored under your worker id."</p>
    }
}

#[component]
pub fn Instructions(study: StoredValue<Study>) -> impl IntoView {
    let Study { instructions, attention, .. } = study.get_value();
    view! {
        {(!instructions.trim().is_empty()).then(|| view! { <p class="given" dir="auto">{instructions}</p> })}
        <p>
            "For each text, choose a label and " <span class="key-mark">"highlight the words"</span>
            " that made you choose it. Drag over words, or click or tap them one by one. Click or tap a highlight to remove it."
        </p>
        {attention.model.map(|_| view! {
            <p>"An amber tint shows where a model would look, given your highlight. It is not a score, and you need not follow it."</p>
        })}
    }
}
