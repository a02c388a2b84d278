//! Work that a button starts, and how its outcome is shown.

use leptos::prelude::*;

use super::wording::sentence;

/// A value, or the cause of a failure in words for the user.
pub type ActionResult<T> = Result<T, String>;

/// One thing that the user does: whether it is under way, and how it last went.
#[derive(Clone, Copy, Default)]
pub struct UserAction {
    pub busy: RwSignal<bool>,
    outcome: RwSignal<Option<ActionResult<String>>>,
}

impl UserAction {
    /// The work gives the message to show, which may be empty. A second click meanwhile does nothing.
    pub fn run(self, work: impl Future<Output = ActionResult<String>> + 'static) {
        if std::mem::replace(&mut *self.busy.write(), true) {
            return;
        }
        self.outcome.set(None);
        // It runs to its end even if the component is gone.
        wasm_bindgen_futures::spawn_local(async move {
            self.outcome.try_set(Some(work.await));
            self.busy.try_set(false);
        });
    }

    /// Hides the last outcome.
    pub fn clear(self) {
        self.outcome.set(None);
    }

    /// The last outcome, as a notice or an alert.
    pub fn view(self) -> impl IntoView {
        let done = move || {
            self.outcome
                .get()?
                .ok()
                .filter(|message| !message.is_empty())
                .map(|text| view! { <span>{text}</span> })
        };
        let failed = Signal::derive(move || self.outcome.get()?.err());
        view! { <p class="notice" role="status">{done}</p> <Alert cause=failed /> }
    }
}

/// A cause, with the rows that it names under it.
#[component]
pub fn Alert(#[prop(into)] cause: Signal<Option<String>>) -> impl IntoView {
    let lines = move || {
        let cause = cause.get()?;
        let (first, rows) = cause.split_once('\n').unwrap_or((&cause, ""));
        let rows =
            (!rows.is_empty()).then(|| view! { <span class="rows" tabindex="0">{rows.to_owned()}</span> });
        Some(view! { <span>{sentence(first)}</span> {rows} })
    };
    view! { <p class="alert" role="alert">{lines}</p> }
}

/// Asks the user, and returns whether they agreed.
pub fn confirmed(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}
