//! Who the page takes its user for, which matters where people share a browser.

use leptos::prelude::*;

use super::card_store::CardStore;
use super::link::Link;
use super::login::Login;
use crate::page::browser::{focused, select_all};
use crate::page::user_action::confirmed;

/// Makes way for another person, after a question if that would strand anything.
fn change_person(link: StoredValue<Link>, login: RwSignal<Option<Login>>) {
    let has_unsent = login.read_untracked().as_ref().is_some_and(|login| CardStore::has_unsent(&login.scope));
    if !has_unsent
        || confirmed(
            "Some answers are not stored yet, and only this page can send them. Start as another person anyway?",
        )
    {
        link.write_value().change_worker();
        login.set(None);
    }
}

#[component]
pub fn WorkingAs(link: StoredValue<Link>, login: RwSignal<Option<Login>>) -> impl IntoView {
    let worker = Memo::new(move |_| {
        let is_in = login.read().is_some();
        let link = link.read_value();
        link.worker
            .clone()
            .filter(|_| link.is_personal() || !link.names_worker && (is_in || !link.is_anonymous()))
    });
    move || {
        worker.get().map(|worker| {
            view! {
                <p class="who">
                    "Working as " <bdi>{worker}</bdi> ". "
                    {(!link.read_value().names_worker).then(|| view! { <button on:click=move |_| change_person(link, login)>"Not you?"</button> })}
                </p>
            }
        })
    }
}

/// Stands before a finished worker's code and answers, when the link is opened afresh.
#[component]
pub fn Returning(
    link: StoredValue<Link>,
    login: RwSignal<Option<Login>>,
    is_known: RwSignal<bool>,
) -> impl IntoView {
    let worker = link.read_value().worker.clone();
    view! {
        <section class="card prose">
            <h1 tabindex="-1" node_ref=focused()>"Someone has finished in this browser"</h1>
            <p>"If that was you, you can see your completion code again."</p>
            <div class="actions">
                <button class="primary" on:click=move |_| change_person(link, login)>"I am someone else"</button>
                <button on:click=move |_| is_known.set(true)>"I am " <bdi>{worker}</bdi></button>
            </div>
        </section>
    }
}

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
