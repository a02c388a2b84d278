//! The buttons that turn the pages of a long table.

use leptos::prelude::*;

/// Previous and Next, for `total` rows shown `page` at a time after the first `skip`.
#[component]
pub fn Pager(skip: RwSignal<usize>, page: usize, #[prop(into)] total: Signal<usize>) -> impl IntoView {
    // What was on the last page may have gone.
    Effect::new(move || {
        if skip.get() >= total.get().max(1) {
            skip.set(total.get().saturating_sub(1) / page * page);
        }
    });
    view! {
        <Show when=move || { total.get() > page }>
            <div class="actions pager">
                <button disabled=move || skip.get() == 0 on:click=move |_| *skip.write() -= page>"Previous"</button>
                <span>{move || format!("{} to {} of {}", skip.get() + 1, (skip.get() + page).min(total.get()), total.get())}</span>
                <button disabled=move || { skip.get() + page >= total.get() } on:click=move |_| *skip.write() += page>"Next"</button>
            </div>
        </Show>
    }
}
