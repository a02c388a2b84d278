//! Which annotator is using the page, which matters where people share a browser.

use leptos::prelude::*;

use super::card_store::CardStore;
use super::link::Link;
use super::login::Login;
use crate::page::browser::{focused, select_all};
use crate::page::user_action::confirmed;

/// Switches to another person. It asks first if some answers are unsent.
fn change_person(link: StoredValue<Link>, login: RwSignal<Option<Login>>) {
    let has_unsent = login.read_untracked().as_ref().is_some_and(|login| CardStore::has_unsent(&login.scope));
    if !has_unsent
        || confirmed(
            "Some answers are not stored yet, and only this page can send them. Start as another person anyway?",
        )
    {
        link.write_value().change_annotator();
        login.set(None);
    }
}

/// The annotator's id, with a button to switch to another person.
#[component]
pub fn WorkingAs(link: StoredValue<Link>, login: RwSignal<Option<Login>>) -> impl IntoView {
    let annotator = Memo::new(move |_| {
        let has_login = login.read().is_some();
        let link = link.read_value();
        link.annotator
            .clone()
            .filter(|_| link.is_personal() || !link.names_annotator && (has_login || !link.is_anonymous()))
    });
    move || {
        annotator.get().map(|annotator| {
            view! {
                <p class="who">
                    "Working as " <bdi>{annotator}</bdi> ". "
                    {(!link.read_value().names_annotator).then(|| view! { <button on:click=move |_| change_person(link, login)>"Not you?"</button> })}
                </p>
            }
        })
    }
}

/// Asks who is there before a finished annotator's code and answers are shown again.
#[component]
pub fn Returning(
    link: StoredValue<Link>,
    login: RwSignal<Option<Login>>,
    is_known: RwSignal<bool>,
) -> impl IntoView {
    let annotator = link.read_value().annotator.clone();
    view! {
        <section class="card prose">
            <h1 tabindex="-1" node_ref=focused()>"Someone has finished in this browser"</h1>
            <p>"If that was you, you can see your completion code again."</p>
            <div class="actions">
                <button class="primary" on:click=move |_| change_person(link, login)>"I am someone else"</button>
                <button on:click=move |_| is_known.set(true)>"I am " <bdi>{annotator}</bdi></button>
            </div>
        </section>
    }
}

/// The annotator's personal link, if they can have one.
#[component]
pub fn AnotherDevice(link: StoredValue<Link>) -> impl IntoView {
    link.read_value().for_another_device().map(|url| {
        view! {
            <details class="card prose">
                <summary>"Carry on from another device"</summary>
                <label class="field">
                    "Your personal link. Keep it to yourself."
                    <input type="text" readonly prop:value=url on:focus=select_all />
                </label>
            </details>
        }
    })
}
