//! Source and target texts as the critic reads them, with points that reveal their texts.

use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use r2a_shared::classroom::{DomainMap, PlacedText};

use super::lesson::Lesson;
use super::parts::Provenance;

const SIZE: [f32; 2] = [400.0, 190.0];
const MARGIN: f32 = 10.0;

#[derive(Clone, Copy, PartialEq)]
enum Domain {
    Source,
    Target,
}

/// A text is picked out in every map that has it.
type Picked = RwSignal<Option<(Domain, String)>>;

impl Domain {
    /// Its name, which is its class too, and the shape of its points.
    fn about(self) -> (&'static str, &'static str) {
        match self {
            Self::Source => ("source", "m-4 0a4 4 0 0 0 8 0a4 4 0 0 0-8 0"),
            Self::Target => ("target", "m0-5l5 9h-10z"),
        }
    }
}

/// The slide with maps of the source and target texts.
#[component]
pub fn Domains() -> impl IntoView {
    let exhibits = expect_context::<Lesson>().exhibits;
    move || {
        let maps = exhibits.read().maps.clone();
        let picked = Picked::default();
        let about = maps.first().map(|map| map.about.clone()).unwrap_or_default();
        let key = |domain: Domain| {
            let (name, shape) = domain.about();
            view! { <span><svg class="key" viewBox="-6 -6 12 12" aria-hidden="true"><path class=name d=format!("M0 0{shape}") /></svg> {name} " domain"</span> }
        };
        let revealed = move || {
            match picked.get() {
            Some((domain, text)) => view! { <b>{domain.about().0} ": "</b> <bdi>{text}</bdi> }.into_any(),
            None => view! { <span class="controls note">"Point at a mark, or focus a plot and use the arrows, to read its text."</span> }.into_any(),
        }
        };
        view! {
            <div class="panes">{maps.into_iter().map(|map| view! { <Map map picked /> }).collect_view()}</div>
            <div class="card">
                <p class="revealed" role="status" tabindex="0">{revealed}</p>
                <div class="legend">
                    {key(Domain::Source)} {key(Domain::Target)}
                    <span class="note">"Placed by t-SNE. Mixed is the share of near neighbours from the other domain; 50% is fully mixed."</span>
                </div>
            </div>
            <Provenance about />
        }
    }
}

#[component]
fn Map(map: DomainMap, picked: Picked) -> impl IntoView {
    let tagged =
        |domain, texts: Vec<PlacedText>| texts.into_iter().map(move |text| (text.at, (domain, text.text)));
    let mut points: Vec<_> =
        tagged(Domain::Source, map.source).chain(tagged(Domain::Target, map.target)).collect();
    for axis in [0, 1] {
        let (low, high) = points
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), (at, _)| (low.min(at[axis]), high.max(at[axis])));
        let scale = (SIZE[axis] - 2.0 * MARGIN) / (high - low).max(f32::EPSILON);
        points.iter_mut().for_each(|(at, _)| at[axis] = MARGIN + (at[axis] - low) * scale);
    }
    points.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    let count = points.len();
    let points = StoredValue::new(points);
    let pick = move |index: usize| picked.set(points.read_value().get(index).map(|point| point.1.clone()));
    let place = move || points.read_value().iter().position(|point| Some(&point.1) == picked.read().as_ref());
    let key = move |event: KeyboardEvent| {
        let step = match &event.key()[..] {
            "ArrowRight" | "ArrowDown" => 1,
            "ArrowLeft" | "ArrowUp" => count.saturating_sub(1),
            _ => return,
        };
        pick(untrack(place).map_or(0, |place| (place + step) % count));
        event.prevent_default();
    };
    let mark = move |index: usize| {
        let ([x, y], (domain, _)) = points.read_value()[index];
        view! { <path class=domain.about().0 d=format!("M{x:.1} {y:.1}{}", domain.about().1) on:pointerenter=move |_| pick(index) /> }
    };
    let ring = move || {
        place().map(|place| points.read_value()[place].0).map(|[x, y]| view! { <circle cx=x cy=y r="9" /> })
    };
    view! {
        <div class="card pane">
            <div class="heading"><h2>{map.name.clone()}</h2> <b>{format!("{:.0}% mixed", map.mixing)}</b></div>
            <div class="map" tabindex="0" role="application" aria-label=format!("Texts {}; the arrows read them", map.name) on:keydown=key>
                <svg viewBox=format!("0 0 {} {}", SIZE[0], SIZE[1]) aria-hidden="true">{(0..count).map(mark).collect_view()} {ring}</svg>
            </div>
        </div>
    }
}
