//! The buttons that turn the pages of a long table.

use leptos::prelude::*;

use crate::page::wording::number;

/// Previous and Next, for `total` rows shown `page` at a time after the first `skip`.
#[component]
pub fn Pager(skip: RwSignal<usize>, page: usize, #[prop(into)] total: Signal<usize>) -> impl IntoView {
    // What was on the last page may have gone.
    Effect::new(move || {
        if skip.get() >= total.get().max(1) {
            skip.set(total.get().saturating_sub(1) / page * page);
        }
    });
    let shown = |count: usize| number(count as u64);
    view! {
        <Show when=move || { total.get() > page }>
            <div class="actions pager">
                <button disabled=move || skip.get() == 0 on:click=move |_| *skip.write() -= page>"Previous"</button>
                <span>{move || format!("{} to {} of {}", shown(skip.get() + 1), shown((skip.get() + page).min(total.get())), shown(total.get()))}</span>
                <button disabled=move || { skip.get() + page >= total.get() } on:click=move |_| *skip.write() += page>"Next"</button>
            </div>
        </Show>
    }
}
