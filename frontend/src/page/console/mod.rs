//! The owner's console. The address's fragment says which page is open, and each action is one call to the API.

mod address;
mod attention;
mod charts;
mod codebook;
mod fields;
mod found_texts;
mod home;
mod invites;
mod jobs;
mod learner;
mod messages;
mod new_project;
mod open_text;
mod opinions;
mod pager;
mod project;
mod project_page;
mod settings_form;
mod table;
mod tabs;
mod team;
mod unsaved;

use address::Address;
use home::Home;
use leptos::prelude::*;
use new_project::NewProject;
use project_page::ProjectPage;
use unsaved::Unsaved;

use super::browser::listen;
use super::engine::Engine;
use super::keep_in_place::{keep_in_place, show_start};
use super::owner::Owner;
use super::passage::Draft;

/// The console's page.
#[component]
pub fn Console() -> impl IntoView {
    super::double_press::ignore_repeated_clicks();
    let owner = Owner::load_any();
    let address = RwSignal::new(Address::read(owner));
    let main = keep_in_place();
    listen(leptos::ev::hashchange, move |_| {
        // A link far down one tab must not open the next at its end.
        document().query_selector(".tabs, h1:not(:has(+ .tabs))").ok().flatten().inspect(show_start);
        address.set(Address::read(owner));
    });
    let draft = Draft::default();
    provide_context(owner);
    provide_context(Unsaved::new());
    // For the preview, which comes and goes. It loads no model until then.
    provide_context((draft, Engine::follow(draft)));
    // A change of tab keeps the project's page, with what it has loaded.
    let page = Memo::new(move |_| owner.token.get().map(|token| (address.get().without_tab(), token)));
    let tab = Memo::new(move |_| address.read().tab());
    view! {
        <header>
            <a class="brand" href="#/"><b>"r2a"</b> "Console"</a>
            <nav class="pages" aria-label="Pages"><a href="playground">"Playground"</a> <a href="classroom">"Classroom"</a></nav>
        </header>
        <main class="console" node_ref=main>
            {move || match page.get().map(|page| page.0) {
                Some(Address::New) => view! { <NewProject /> }.into_any(),
                Some(Address::Project(name, _)) => view! { <ProjectPage name tab /> }.into_any(),
                Some(Address::Home) | None => view! { <Home /> }.into_any(),
            }}
        </main>
    }
}
