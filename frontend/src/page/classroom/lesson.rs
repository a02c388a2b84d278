//! What the instructor has chosen, and the link that holds it.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use gloo_timers::callback::Timeout;
use leptos::ev::hashchange;
use leptos::prelude::*;
use r2a_shared::classroom::{Example, Exhibits, Link, Question, read_examples};

use super::slide::Slide;
use crate::page::browser::{listen, random_hex};
use crate::page::passage::{Draft, Passage};

/// Safari allows a page only so many changes of address a minute, so a drag makes at most one in this time.
const ADDRESS_MILLISECONDS: u32 = 350;
/// Presenter mode lasts through a reload, and is not for whoever gets the link.
const PRESENTING_KEY: &str = "r2a/1/presenting";

/// The open slide, and the text and questions that the slides share.
#[derive(Clone, Copy)]
pub struct Lesson {
    pub slide: RwSignal<Slide>,
    pub presenting: RwSignal<bool>,
    /// Two questions about one text. Most slides use the first.
    pub sides: [Side; 2],
    /// The training text that is open on step 5.
    pub training_text: Draft,
    /// The side whose highlight changed last.
    last_marked: StoredValue<usize>,
    /// What has been picked on the slides, unless it is the default.
    choices: RwSignal<BTreeMap<String, String>>,
    /// What has been typed to start a class: its question, if that is not the first side's, and its labels.
    pub class_question: RwSignal<Option<String>>,
    pub class_labels: RwSignal<String>,
    pub examples: RwSignal<Vec<Example>>,
    pub exhibits: RwSignal<Exhibits>,
    /// What was wrong with the link.
    pub link_error: RwSignal<Option<String>>,
    /// The history's entries of one lesson share it, so that Back turns the page and keeps what was typed.
    id: StoredValue<String>,
}

/// One question about the text, with its highlight.
#[derive(Clone, Copy)]
pub struct Side {
    pub place: usize,
    pub draft: Draft,
    pub question: RwSignal<String>,
}

impl Lesson {
    /// The lesson that the page's address holds. From then on each follows the other.
    pub fn in_the_address() -> Self {
        let examples = read_examples("lesson.txt", include_str!("../../../../static/lesson.txt"));
        let exhibits = Exhibits::from_json(include_str!("../../../../static/classroom.json"));
        let lesson = Self {
            slide: RwSignal::new(Slide::Highlight),
            presenting: RwSignal::new(
                tab_storage()
                    .and_then(|tab| tab.get_item(PRESENTING_KEY).ok()?)
                    .is_some_and(|saved| saved == "true"),
            ),
            sides: [0, 1].map(|place| Side { place, draft: Draft::default(), question: RwSignal::default() }),
            training_text: Draft::default(),
            last_marked: StoredValue::default(),
            choices: RwSignal::default(),
            class_question: RwSignal::default(),
            class_labels: RwSignal::new("positive, negative".into()),
            examples: RwSignal::new(examples.expect("the built-in examples are tested")),
            exhibits: RwSignal::new(exhibits.expect("the built-in figures are tested")),
            link_error: RwSignal::default(),
            id: StoredValue::default(),
        };
        lesson.open(&lesson.examples.read_untracked()[0]);
        lesson.read_address();
        listen(hashchange, move |_| lesson.read_address());
        // One side's undo may bring an earlier text back.
        for side in lesson.sides {
            Effect::new(move || lesson.edit(&side.draft.passage.get().text));
            Effect::watch(
                move || side.draft.marks.track(),
                move |_, _, _| lesson.last_marked.set_value(side.place),
                false,
            );
        }
        Effect::new(move |_| {
            let presenting = lesson.presenting.get().to_string();
            tab_storage().map(|tab| tab.set_item(PRESENTING_KEY, &presenting).is_ok())
        });
        // An effect's value is dropped at its next run, which cancels the timer.
        Effect::new(move |earlier: Option<(f64, Timeout)>| {
            let fragment = lesson.fragment();
            let now = js_sys::Date::now();
            let mut written = earlier.map_or(0.0, |(written, _)| written);
            if now - written > ADDRESS_MILLISECONDS.into() {
                lesson.set_address(&fragment);
                written = now;
            }
            // A link may be opened meanwhile, and its `hashchange` may come after the timer.
            let shown = window().location().hash();
            let catch_up = move || {
                if window().location().hash() == shown {
                    lesson.set_address(&fragment);
                }
            };
            (written, Timeout::new(ADDRESS_MILLISECONDS, catch_up))
        });
        lesson
    }

    /// The lesson's text.
    pub fn passage(self) -> Signal<Arc<Passage>> {
        self.sides[0].draft.passage.into()
    }

    /// A control's value, which outlasts its slide and is part of the link. `name` stands in links, so it never changes.
    pub fn choice<T>(self, name: &'static str, default: T) -> (Memo<T>, Callback<T>)
    where
        T: FromStr + ToString + Clone + PartialEq + Send + Sync + 'static,
    {
        let usual = default.to_string();
        let value = Memo::new(move |_| {
            self.choices
                .read()
                .get(name)
                .and_then(|chosen| chosen.parse().ok())
                .unwrap_or_else(|| default.clone())
        });
        let set = Callback::new(move |value: T| {
            let mut choices = self.choices.write();
            choices.remove(name);
            choices.extend(Some((name.to_owned(), value.to_string())).filter(|(_, value)| *value != usual));
        });
        (value, set)
    }

    /// Undoes the last change to a highlight that is on show, or to the text.
    pub fn undo(self) {
        if self.slide.get_untracked() == Slide::Fit {
            return self.training_text.undo();
        }
        let last = self.last_marked.get_value();
        let places = if self.slide.get_untracked() == Slide::Questions { [last, 1 - last] } else { [0, 0] };
        let drafts = places.map(|place| self.sides[place].draft);
        drafts.into_iter().find(|draft| untrack(|| draft.can_undo())).inspect(|draft| draft.undo());
    }

    /// Opens a slide, as a new entry in the history.
    pub fn go(self, slide: Slide) {
        self.step_to(|| self.slide.set(slide));
    }

    /// Makes a change that the browser's Back undoes.
    pub fn step_to(self, change: impl FnOnce()) {
        let before = untrack(|| self.fragment());
        self.set_address(&before);
        self.link_error.set(None);
        change();
        let after = untrack(|| self.fragment());
        if after != before {
            let _ = window().history().and_then(|history| {
                history.push_state_with_url(&self.id.get_value().into(), "", Some(&format!("#{after}")))
            });
        }
    }

    /// Opens an example's text and questions.
    pub fn open(self, example: &Example) {
        self.id.set_value(random_hex(8));
        for side in self.sides {
            let Question { name, highlights } =
                example.questions.get(side.place).cloned().unwrap_or_default();
            side.draft.open_text(&example.text, &highlights);
            side.question.set(name);
        }
    }

    /// Takes the text that typing has made of the open one.
    pub fn edit(self, text: &str) {
        for side in self.sides.iter().filter(|side| side.draft.passage.read_untracked().text != text) {
            side.draft.edit(Passage::new(text).unwrap_or_default());
        }
    }

    /// Brings the address up to date, and gives the whole of it.
    pub fn link(self) -> String {
        self.set_address(&untrack(|| self.fragment()));
        window().location().href().unwrap_or_default()
    }

    fn fragment(self) -> String {
        let questions = self
            .sides
            .map(|side| Question { name: side.question.get(), highlights: side.draft.highlights() });
        let lesson = Some((self.passage().read().text.clone(), questions.into()));
        Link { step: self.slide.get().about().name.into(), lesson, choices: self.choices.get() }.to_fragment()
    }

    fn read_address(self) {
        let fragment = window().location().hash().unwrap_or_default();
        let opened = Link::from_fragment(fragment.trim_start_matches('#'))
            .map_err(|fault| fault.to_string())
            .and_then(|link| {
                let slide =
                    if link.step.is_empty() { Some(Slide::Highlight) } else { Slide::named(&link.step) };
                self.slide.set(slide.ok_or("this link names a step that the tour does not have")?);
                let id = window()
                    .history()
                    .and_then(|history| history.state())
                    .ok()
                    .and_then(|state| state.as_string());
                if let Some((text, questions)) = link.lesson.filter(|_| id != Some(self.id.get_value())) {
                    self.open(&Example { text, questions });
                    self.choices.set(link.choices);
                    id.into_iter().for_each(|id| self.id.set_value(id));
                }
                Ok(())
            });
        self.link_error.set(
            opened
                .err()
                .map(|cause| format!("{cause}, so what you see is not its lesson. Ask for the link again")),
        );
    }

    fn set_address(self, fragment: &str) {
        // Where a browser refuses, the next change tries again.
        let _ = window().history().and_then(|history| {
            history.replace_state_with_url(&self.id.get_value().into(), "", Some(&format!("#{fragment}")))
        });
    }
}

/// What a browser keeps for one tab, unless the user has blocked it.
fn tab_storage() -> Option<web_sys::Storage> {
    window().session_storage().ok()?
}
