//! A matrix as a grid of tinted cells.

use std::fmt::Write;

use leptos::ev::PointerEvent;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::Element;

/// The tints on each side of zero. Cells of one tint share a path, so a large matrix is still a few elements.
const LEVELS: usize = 8;

/// A matrix, drawn as SVG.
#[component]
pub fn Heatmap(
    /// Row-major, from -1 to 1.
    values: Vec<f32>,
    columns: usize,
    class: &'static str,
    label: String,
    /// Called with the cell under the pointer.
    #[prop(into)]
    point: Callback<usize>,
    /// The cells to outline: the first, and how many rows down from it.
    #[prop(into)]
    outlined: Signal<Option<(usize, usize)>>,
) -> impl IntoView {
    let columns = columns.max(1);
    let mut paths = vec![String::new(); 2 * LEVELS + 1];
    let rows = values.len().div_ceil(columns).max(1);
    for (cell, value) in values.iter().enumerate() {
        let level = ((value.clamp(-1.0, 1.0) + 1.0) * LEVELS as f32).round() as usize;
        write!(paths[level], "M{} {}h1v1h-1z", cell % columns, cell / columns).expect("a string can grow");
    }
    let paths = paths.into_iter().enumerate().filter(|(level, path)| *level != LEVELS && !path.is_empty());
    let path = |(level, path): (usize, String)| {
        view! { <path d=path class=if level < LEVELS { "minus" } else { "plus" } opacity=level.abs_diff(LEVELS) as f32 / LEVELS as f32 /> }
    };
    let follow = move |event: PointerEvent| {
        let Some(area) =
            event.current_target().map(|map| map.unchecked_into::<Element>().get_bounding_client_rect())
        else {
            return;
        };
        let place = |at: i32, start: f64, size: f64, count: usize| {
            (((f64::from(at) - start) / size * count as f64) as usize).min(count - 1)
        };
        point.run(
            place(event.client_y(), area.y(), area.height(), rows) * columns
                + place(event.client_x(), area.x(), area.width(), columns),
        );
    };
    let outline = move || {
        outlined.get().map(|(cell, height)| {
        view! { <rect x=cell % columns y=cell / columns width="1" height=height vector-effect="non-scaling-stroke" /> }
    })
    };
    view! {
        <svg class=format!("heatmap {class}") viewBox=format!("0 0 {columns} {rows}") preserveAspectRatio="none" shape-rendering="crispEdges"
            role="img" aria-label=label on:pointermove=follow on:pointerdown=follow>
            {paths.map(path).collect_view()} {outline}
        </svg>
    }
    .into_any()
}
