//! A project's page, which mounts the open tab.

use leptos::prelude::*;

use super::address::Tab;
use super::project::Project;
use super::tabs::annotators::Annotators;
use super::tabs::browse::Browse;
use super::tabs::disagreements::Disagreements;
use super::tabs::figures::FiguresTab;
use super::tabs::find::Find;
use super::tabs::live::Live;
use super::tabs::overview::Overview;
use super::tabs::predictions::Predictions;
use super::tabs::preview::Preview;
use super::tabs::review::ReviewTab;
use super::tabs::settings::ChangeSettings;
use super::tabs::texts::Texts;
use super::tabs::training::Training;
use crate::page::user_action::Alert;

/// A project's name, its row of tabs and the open tab.
#[component]
pub fn ProjectPage(name: String, tab: Memo<Tab>) -> impl IntoView {
    document().set_title(&format!("{name} · r2a"));
    let project = Project::open(&name);
    let is_loaded = Memo::new(move |_| {
        project.summary.value.read().is_some()
            && project.choices.value.read().is_some()
            && project.member.value.read().is_some()
    });
    let tab = Memo::new(move |_| {
        let asked = tab.get();
        let is_refused =
            project.member.value.read().as_ref().is_some_and(|member| member.role < asked.role());
        if is_refused { Tab::Overview } else { asked }
    });
    // The owner's are drawn at once, so that nothing moves when the project has loaded.
    let is_owner = !project.owner.is_member();
    let shows_extras = RwSignal::new(!is_owner);
    let is_shown = move |own: Tab| {
        let is_wanted = !own.is_extra() || shows_extras.get() || tab.get() == own;
        is_wanted && project.member.value.read().as_ref().map_or(is_owner, |member| member.role >= own.role())
    };
    // Once opened, the form stays in the page, so that a look at another tab loses nothing typed.
    let has_form =
        Memo::new(move |had| is_loaded.get() && (had == Some(&true) || tab.get() == Tab::Settings));
    let link = move |(own, title): (Tab, &'static str)| {
        view! { <a href=project.href(own) hidden=move || !is_shown(own) aria-current=move || (tab.get() == own).then_some("page")>{title}</a> }
    };
    let links = move |are_extra: bool| {
        Tab::ALL.into_iter().filter(|(own, _)| own.is_extra() == are_extra).map(link).collect_view()
    };
    let toggle_extras = move |_| shows_extras.update(|shows| *shows = !*shows);
    let body = move |tab| match tab {
        Tab::Overview => view! { <Overview project /> }.into_any(),
        Tab::Texts => view! { <Texts project /> }.into_any(),
        Tab::Browse => view! { <Browse project /> }.into_any(),
        Tab::Preview => view! { <Preview project /> }.into_any(),
        Tab::Annotators => view! { <Annotators project /> }.into_any(),
        Tab::Disagreements => view! { <Disagreements project /> }.into_any(),
        Tab::Find => view! { <Find project /> }.into_any(),
        Tab::Live => view! { <Live project /> }.into_any(),
        Tab::Review => view! { <ReviewTab project /> }.into_any(),
        Tab::Train => view! { <Training project /> }.into_any(),
        Tab::Use => view! { <Predictions project /> }.into_any(),
        Tab::Figures => view! { <FiguresTab project /> }.into_any(),
        Tab::Settings => ().into_any(),
    };
    view! {
        <h1><bdi>{name}</bdi></h1>
        <nav class="tabs" aria-label="Project">
            {links(false)}
            <button type="button" hidden=!is_owner aria-expanded=move || shows_extras.get().to_string() on:click=toggle_extras>"More"</button>
            {links(true)}
        </nav>
        <Alert cause=project.summary.error />
        {move || is_loaded.get().then(|| tab.get()).map(|tab| untrack(|| body(tab)))}
        <div class="stack" hidden=move || tab.get() != Tab::Settings>
            {move || has_form.get().then(|| untrack(|| view! { <ChangeSettings project /> }))}
        </div>
    }
}
