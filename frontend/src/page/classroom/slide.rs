//! The tour's slides, with their names and titles.

/// One screen of the tour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slide {
    Highlight,
    Mapping,
    Questions,
    Inside,
    WhatIf,
    Fit,
    Curve,
    Domains,
    Annotators,
    Class,
}

/// A slide's place in the tour, and its texts.
pub struct About {
    /// From 1. A step may have several slides.
    pub step: usize,
    /// It stands in links, so it never changes.
    pub name: &'static str,
    pub tab: &'static str,
    pub title: &'static str,
    pub lead: &'static str,
}

impl Slide {
    /// Every slide, in the tour's order.
    pub const ALL: [Self; 10] = [
        Self::Highlight,
        Self::Mapping,
        Self::Questions,
        Self::Inside,
        Self::WhatIf,
        Self::Fit,
        Self::Curve,
        Self::Domains,
        Self::Annotators,
        Self::Class,
    ];

    /// The slide's place and texts.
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
            Self::Fit => about(
                5,
                "fit",
                "Try it",
                "Teach a classifier",
                "Two classifiers get the same labels. One also gets your highlights: mark what is said of the staff.",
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

    /// The slide with this name, or the first of the step with this number.
    pub fn named(name: &str) -> Option<Self> {
        let is_it = |slide: &Self| slide.about().name == name || slide.about().step.to_string() == name;
        Self::ALL.into_iter().find(is_it)
    }

    /// The slide this many places later, or this one if there is none.
    pub fn after(self, places: isize) -> Self {
        *Self::ALL.get((self as usize).wrapping_add_signed(places)).unwrap_or(&self)
    }
}
