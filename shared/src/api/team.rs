//! Who may do what in a project, besides its annotators.

use serde::{Deserialize, Serialize};

/// The annotator whose answers the owner gives in the console.
pub const OWNER_NAME: &str = "(owner)";
/// How the name starts under which a reviewer annotates.
pub const REVIEWER_PREFIX: &str = "(reviewer ";

/// Whether an annotator of this name is the owner or a reviewer. No worker can take such a name.
pub fn is_team_name(name: &str) -> bool {
    name == OWNER_NAME || name.starts_with(REVIEWER_PREFIX)
}

/// Each may do all that the earlier ones may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Role {
    /// A program that asks for predictions.
    Predictor,
    /// Reads the texts, answers and figures, without workers' ids.
    Viewer,
    /// Settles, reviews and annotates.
    Reviewer,
    Owner,
}

impl Role {
    /// Those that the owner can give.
    pub const GIVEN: [Self; 3] = [Self::Viewer, Self::Reviewer, Self::Predictor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Predictor => "predictor",
            Self::Viewer => "viewer",
            Self::Reviewer => "reviewer",
            Self::Owner => "owner",
        }
    }
}

/// A person or a program, with a token for one project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Member {
    pub name: String,
    pub role: Role,
}

impl Member {
    /// The name that their annotations have.
    pub fn annotator(&self) -> String {
        if self.role == Role::Owner { OWNER_NAME.into() } else { format!("{REVIEWER_PREFIX}{})", self.name) }
    }
}

/// It is shown once: only its hash is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MemberToken {
    pub token: String,
    /// A person's link to the console. The API gives it relative to the server's root.
    pub url: Option<String>,
}
