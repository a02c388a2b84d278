//! Going through a machine's answers, to accept or correct each.

mod card;

use card::ReviewCard;
use gloo_net::http::Method;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local_scoped_with_cancellation;
use r2a_shared::api::{Answers, MAX_IDS, Review, ReviewItem, ReviewKind, ReviewSearch, ToReview};

use crate::page::console::fields::{Dropdown, options, text};
use crate::page::console::learner::{label_options, status};
use crate::page::console::project::Project;
use crate::page::user_action::{Alert, UserAction};
use crate::page::wording::counted;

/// More are fetched while so many are left.
const FEW_LEFT: usize = 2;
/// In the dropdown, it comes before a proposer's name. No name has one.
const PROPOSER: char = '\n';

/// The tab for reviewing.
#[component]
pub fn ReviewTab(project: Project) -> impl IntoView {
    let (question, question_choice) = project.question_choice(|own| !own.retired);
    let [source, label] = ["predictions", ""].map(text);
    let proposers = project.proposers();
    let sources = Memo::new(move |_| {
        let own = proposers.value.get().into_iter().flatten().filter(|own| own.question == question.get());
        let own =
            own.map(|own| (format!("{PROPOSER}{}", own.proposer), format!("Proposals of {}", own.proposer)));
        let usual = options([
            ("predictions", "The model's predictions"),
            ("doubts", "Annotations that the model doubts"),
        ]);
        usual.into_iter().chain(own).collect::<Vec<_>>()
    });
    let labels = label_options(project, question, "Any, the least certain first");
    // Another question may have neither the label nor the proposer.
    let offered = |value: RwSignal<String>, options: Memo<Vec<(String, String)>>| {
        Some(value.get()).filter(|value| options.read().iter().any(|option| option.0 == *value))
    };
    let search = Memo::new(move |_| {
        let source = offered(source, sources).unwrap_or_default();
        let proposer = source.strip_prefix(PROPOSER).map(String::from);
        let kind = match &source[..] {
            _ if proposer.is_some() => ReviewKind::Proposals,
            "doubts" => ReviewKind::Doubts,
            _ => ReviewKind::Predictions,
        };
        let label = offered(label, labels).filter(|label| !label.is_empty());
        ReviewSearch { kind, question: Some(question.get()), proposer, label, passed: Vec::new() }
    });
    // A list that kept the focus would take A and S for the start of an option. Someone on the keyboard keeps their place.
    let is_pointing = StoredValue::new(false);
    let leave_list = move |event| {
        if is_pointing.get_value() {
            drop(event_target::<web_sys::HtmlElement>(&event).blur());
        }
    };
    view! {
        <section class="card">
            <div class="fields" on:pointerdown=move |_| is_pointing.set_value(true) on:keydown=move |_| is_pointing.set_value(false) on:change=leave_list>
                <Dropdown label="Go through" value=source options=sources />
                {question_choice}
                <Dropdown label="The machine's label" value=label options=labels />
            </div>
            <p class="faint">"What you accept or correct here is trained on, and fills the sheet. You have seen the machine's answer, so it enters no accuracy or share."</p>
        </section>
        {move || Some(search.get()).map(|search| untrack(|| view! { <Queue project search /> }))}
    }
}

#[component]
fn Queue(project: Project, search: ReviewSearch) -> impl IntoView {
    let user_action = UserAction::default();
    let queue = RwSignal::new(Vec::<ReviewItem>::new());
    let done = RwSignal::new(Vec::<ReviewItem>::new());
    let waiting = RwSignal::new("Loading…".to_owned());
    let error = RwSignal::new(None);
    let search = StoredValue::new(search);
    let route = project.route("/review-searches");
    spawn_local_scoped_with_cancellation(async move {
        let mut request = search.get_value();
        loop {
            while queue.read_untracked().len() > FEW_LEFT {
                TimeoutFuture::new(100).await;
            }
            let answer = project.owner.call::<ToReview>(Method::POST, &route, &request).await;
            error.set(answer.as_ref().err().cloned());
            match answer {
                Ok(ToReview { items: Some(items), .. }) if !items.is_empty() => {
                    request.passed.extend(items.iter().map(|item| item.id.clone()));
                    request.passed.drain(..request.passed.len().saturating_sub(MAX_IDS));
                    waiting.set("Loading…".into());
                    queue.write().extend(items);
                    continue;
                }
                Ok(ToReview { items: Some(_), learner }) if learner.read == learner.ranked => {
                    waiting.set("There is nothing more to review here.".into());
                    TimeoutFuture::new(8_000).await;
                }
                Ok(ToReview { learner, .. }) => waiting.set(status(project, &learner)),
                Err(_) => {}
            }
            TimeoutFuture::new(2_000).await;
        }
    });
    let shown = Memo::new(move |_| queue.read().first().cloned());
    let send = move |id: String, answer: Option<Answers>, then: Box<dyn FnOnce()>| {
        let review = Review { id, answer, question: search.read_value().question.clone() };
        let route = project.route("/reviews");
        user_action.run(async move {
            project.owner.call::<serde::de::IgnoredAny>(Method::POST, &route, &review).await?;
            if !queue.is_disposed() {
                then();
            }
            Ok(String::new())
        });
    };
    // Without an answer, it is passed over.
    let decide = move |item: ReviewItem, answer: Option<Answers>| match answer {
        Some(_) => {
            let next = move || done.write().push(queue.write().remove(0));
            send(item.id, answer, Box::new(next));
        }
        None if user_action.busy.get_untracked() => {}
        None => drop(queue.write().remove(0)),
    };
    let undo = move |event: leptos::ev::MouseEvent| {
        // Or the Enter that is meant to accept would take back one more.
        drop(event_target::<web_sys::HtmlElement>(&event).blur());
        let Some(item) = done.read_untracked().last().cloned() else { return };
        let id = item.id.clone();
        let back = move || {
            done.write().pop();
            queue.write().insert(0, item);
        };
        send(id, None, Box::new(back));
    };
    let card = move || match shown.get() {
        Some(item) => untrack(|| {
            let own = item.clone();
            view! { <ReviewCard project search=search.get_value() item on_decide=move |answer| decide(own.clone(), answer) /> }.into_any()
        }),
        None => view! { <p role="status">{waiting}</p> }.into_any(),
    };
    // A double click would leave the focus on a button, which would then take the Enter that is meant to accept.
    let keep_focus = |event: leptos::ev::MouseEvent| {
        if event_target::<web_sys::Element>(&event).tag_name() == "BUTTON" {
            event.prevent_default();
        }
    };
    view! {
        <section class="card review" aria-label="Review" on:mousedown=keep_focus>
            <div class="toolbar">
                <p role="status">{move || format!("{} reviewed.", counted(done.read().len(), "text"))}</p>
                <button disabled=move || done.read().is_empty() on:click=undo>"Take the last back"</button>
            </div>
            {card}
            <Alert cause=error />
            {user_action.view()}
        </section>
    }
}
