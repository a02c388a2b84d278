//! The tour's steps, and moving between them.

use leptos::ev::{KeyboardEvent, keydown, pointerup};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use super::lesson::Lesson;
use super::parts::Choice;
use crate::page::browser::listen;

const STEPS: [&str; 6] = ["Highlight", "R2A", "Questions", "Inside", "Payoff", "Class"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slide {
    Highlight,
    Mapping,
    Questions,
    Inside,
    WhatIf,
    Curve,
    Domains,
    Annotators,
    Class,
}

pub struct About {
    /// From 1. A step may have several slides.
    step: usize,
    /// It stands in links, so it never changes.
    pub name: &'static str,
    tab: &'static str,
    pub title: &'static str,
    pub lead: &'static str,
}

impl Slide {
    const ALL: [Self; 9] = [
        Self::Highlight,
        Self::Mapping,
        Self::Questions,
        Self::Inside,
        Self::WhatIf,
        Self::Curve,
        Self::Domains,
        Self::Annotators,
        Self::Class,
    ];

    pub fn about(self) -> About {
        let about = |step, name, tab, title, lead| About { step, name, tab, title, lead };
        match self {
            Self::Highlight => about(
                1,
                "highlight",
                "",
                "A highlight is not attention",
                "A person marks whole phrases. An oracle, trained on thousands of labels, weighs each word.",
            ),
            Self::Mapping => about(
                2,
                "r2a",
                "",
                "R2A maps one to the other",
                "It has learnt what an oracle makes of a highlight. Drag over words, and watch the distances.",
            ),
            Self::Questions => about(
                3,
                "questions",
                "",
                "One text, several questions",
                "R2A is never told the question. The highlight alone sends its attention to other words.",
            ),
            Self::Inside => about(
                4,
                "inside",
                "Stages",
                "Look inside",
                "Open a stage to see its values for this text. They follow the highlight as you drag.",
            ),
            Self::WhatIf => about(
                4,
                "what-if",
                "What if",
                "Spoil the input",
                "People are careless. See how far the attention moves when the highlight does.",
            ),
            Self::Curve => about(
                5,
                "curve",
                "Labels",
                "What the highlights buy",
                "R2A's attention guides a new classifier. How many plain labels does it take to do as well?",
            ),
            Self::Domains => about(
                5,
                "domains",
                "Domains",
                "Crossing to another domain",
                "R2A learns in one domain and works in another, so one of its losses tries to make the two look alike.",
            ),
            Self::Annotators => about(
                5,
                "annotators",
                "Annotators",
                "No two people highlight alike",
                "Zaidan and Eisner model the annotator: the same evidence, passed through each one's own style.",
            ),
            Self::Class => about(
                6,
                "class",
                "",
                "The whole class",
                "Everyone highlights the same text. How much do the highlights differ, and how much do the attentions?",
            ),
        }
    }

    /// By its name, or its step's number.
    pub fn named(name: &str) -> Option<Self> {
        let is_it = |slide: &Self| slide.about().name == name || slide.about().step.to_string() == name;
        Self::ALL.into_iter().find(is_it)
    }

    fn after(self, places: isize) -> Self {
        *Self::ALL.get((self as usize).wrapping_add_signed(places)).unwrap_or(&self)
    }
}

pub fn follow_keys(lesson: Lesson) {
    let focused = |selector: &str| {
        let element =
            document().active_element().filter(|element: &Element| element.matches(selector) == Ok(true));
        element.map(JsCast::unchecked_into::<HtmlElement>)
    };
    // These use the arrows themselves. After a drag the arrows should still turn the page.
    let leave_figure = move || drop(focused(".highlighter, [type=range], .map").map(|figure| figure.blur()));
    listen(pointerup, move |_| leave_figure());
    listen(keydown, move |event: KeyboardEvent| {
        let is_typing = focused("textarea, [type=text], [type=password]").is_some();
        if is_typing || event.default_prevented() || event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        let turn = |places| lesson.go(lesson.slide.get_untracked().after(places));
        match (&event.key()[..], focused("[type=range]").is_some()) {
            ("ArrowRight", false) | ("PageDown", _) => turn(1),
            ("ArrowLeft", false) | ("PageUp", _) => turn(-1),
            ("p" | "P", _) => lesson.presenting.update(|presenting| *presenting ^= true),
            ("Escape", _) => leave_figure(),
            _ => return,
        }
        event.prevent_default();
    });
}

#[component]
pub fn Steps() -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let step = |(name, number): (&'static str, usize)| {
        let is_open = move || lesson.slide.get().about().step == number;
        let open = move |_| Slide::named(&number.to_string()).map_or((), |slide| lesson.go(slide));
        view! {
            <button aria-current=move || is_open().then_some("step") aria-label=format!("{number} {name}") on:click=open>
                <b>{number}</b> " " <span>{name}</span>
            </button>
        }
    };
    let turn = move |places, words: &'static str, arrow: &'static str| {
        let target = move || lesson.slide.get().after(places);
        view! {
            <button aria-label=words aria-disabled=move || (target() == lesson.slide.get()).to_string() on:click=move |_| lesson.go(untrack(target))>{arrow}</button>
        }
    };
    view! {
        <nav class="steps" aria-label="Tour">
            {turn(-1, "Previous", "←")} {STEPS.into_iter().zip(1..).map(step).collect_view()} {turn(1, "Next", "→")}
        </nav>
    }
}

/// The open step's slides, if it has several.
#[component]
pub fn Parts() -> impl IntoView {
    let lesson = expect_context::<Lesson>();
    let parts = move || {
        let step = lesson.slide.get().about().step;
        Slide::ALL.into_iter().filter(|slide| slide.about().step == step).collect::<Vec<_>>()
    };
    let names = Memo::new(move |_| parts().iter().map(|slide| slide.about().tab.to_owned()).collect());
    let chosen = Signal::derive(move || parts().iter().position(|slide| *slide == lesson.slide.get()));
    view! { <Choice label="Part" names chosen pick=move |index| lesson.go(untrack(parts)[index]) /> }
}
