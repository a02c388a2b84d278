use r2a_formats::BadRows;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// All but the last two are the caller's doing, and their messages are for the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("nothing was imported: {0}")]
    Rows(BadRows),
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

impl Error {
    pub fn invalid(cause: impl Into<anyhow::Error>) -> Self {
        Self::Invalid(format!("{:#}", cause.into()))
    }

    /// A row that its format cannot hold is the caller's to mend, and a full disk is not.
    pub fn unwritable(cause: anyhow::Error) -> Self {
        if r2a_formats::is_row_fault(&cause) { Self::invalid(cause) } else { Self::Internal(cause) }
    }
}

impl From<BadRows> for Error {
    fn from(rows: BadRows) -> Self {
        Self::Rows(rows)
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        // PostgreSQL's code for bytes that its text cannot hold, which in valid UTF-8 can only be a NUL.
        if error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == "22021") {
            return Self::Invalid("a name or a text holds a NUL character".into());
        }
        Self::Database(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(anyhow::anyhow!("the database holds a damaged value: {error}"))
    }
}
