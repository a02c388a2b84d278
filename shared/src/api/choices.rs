use serde::{Deserialize, Serialize};

/// The methods and formats that the console offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Choices {
    /// For a classifier job's `method`.
    pub methods: Vec<Choice>,
    /// For its `models`.
    pub models: Vec<Choice>,
    /// For an import's `from`.
    pub imports: Vec<Choice>,
    /// For an export's `to`.
    pub exports: Vec<Choice>,
    /// For a labels job's `to`.
    pub sheets: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Choice {
    /// What to send.
    pub name: String,
    /// What to show.
    pub title: String,
    /// For an export: how the file's name should end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
}
