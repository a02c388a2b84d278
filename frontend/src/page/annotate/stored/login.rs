//! The stored forms of an annotator's login and of their completion code.

use r2a_shared::api::Completion;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::page::annotate::login::Login;

impl Record for Login {
    const VERSION: u32 = 1;
    type Stored = StoredLogin;
}

impl Record for Completion {
    const VERSION: u32 = 1;
    type Stored = StoredCompletion;
}

/// A [`Login`], as it is saved.
#[derive(Serialize, Deserialize)]
pub struct StoredLogin {
    scope: String,
    token: String,
    agreed: bool,
    #[serde(default)]
    consent_version: u32,
    practised: bool,
}

/// A [`Completion`], as it is saved.
#[derive(Serialize, Deserialize)]
pub struct StoredCompletion {
    url: Option<String>,
    code: Option<String>,
}

impl From<Login> for StoredLogin {
    fn from(Login { scope, token, agreed, consent_version, practised }: Login) -> Self {
        Self { scope, token, agreed, consent_version, practised }
    }
}

impl From<StoredLogin> for Login {
    fn from(StoredLogin { scope, token, agreed, consent_version, practised }: StoredLogin) -> Self {
        Self { scope, token, agreed, consent_version, practised }
    }
}

impl From<Completion> for StoredCompletion {
    fn from(Completion { url, code }: Completion) -> Self {
        Self { url, code }
    }
}

impl From<StoredCompletion> for Completion {
    fn from(StoredCompletion { url, code }: StoredCompletion) -> Self {
        Self { url, code }
    }
}
