//! Who sees the attention that a highlight gives, and what seeing it does to their work.

use serde::{Deserialize, Serialize};

/// When an annotator sees the attention that their highlight gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum AttentionMode {
    Live,
    After,
    Off,
}

/// A project's choice: one [`AttentionMode`] for everyone, or an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum AttentionSetting {
    Live,
    After,
    Off,
    /// Half of the annotators get `live`, and the others `off`.
    Random,
}

/// An annotator's group, for whenever the setting is `random`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttentionGroup {
    Live,
    Off,
}

impl AttentionSetting {
    pub const ALL: [Self; 4] = [Self::Live, Self::After, Self::Off, Self::Random];

    pub fn name(self) -> &'static str {
        match self {
            Self::Live => "live",
            Self::After => "after",
            Self::Off => "off",
            Self::Random => "random",
        }
    }

    pub fn mode(self, group: AttentionGroup) -> AttentionMode {
        match (self, group) {
            (Self::Live, _) | (Self::Random, AttentionGroup::Live) => AttentionMode::Live,
            (Self::After, _) => AttentionMode::After,
            (Self::Off, _) | (Self::Random, AttentionGroup::Off) => AttentionMode::Off,
        }
    }

    /// What an answer records. It tells the experiment's answers from those before and after it.
    pub fn recorded(self, group: AttentionGroup) -> &'static str {
        if self == Self::Random { group.recorded() } else { self.name() }
    }
}

impl AttentionGroup {
    pub const ALL: [Self; 2] = [Self::Live, Self::Off];

    fn recorded(self) -> &'static str {
        match self {
            Self::Live => "random-live",
            Self::Off => "random-off",
        }
    }

    /// The group of an answer that was given in the experiment.
    pub fn of_recorded(attention: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|group| group.recorded() == attention)
    }
}

/// The annotators who were given live attention at random, beside those who were given none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttentionExperiment {
    pub live_workers: u64,
    pub off_workers: u64,
    /// The mean of each annotator's median time for a text.
    pub seconds: GroupComparison,
    /// The mean of each annotator's highlighted words in an answer.
    pub highlighted_words: GroupComparison,
    /// How often two annotators of one group gave a text the same answer.
    pub label_agreement: GroupComparison,
    /// Of the words that one of two such annotators highlighted, the share that the other did too.
    pub highlight_agreement: GroupComparison,
}

/// One figure of each group. It is null where no answer bears on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GroupComparison {
    pub live: Option<GroupFigure>,
    pub off: Option<GroupFigure>,
    /// `live` less `off`.
    pub difference: Option<GroupFigure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GroupFigure {
    pub value: f64,
    /// A 95% interval over annotators. It is null while they are too few, or all alike.
    pub interval: Option<[f64; 2]>,
}
