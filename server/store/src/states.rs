//! Columns that hold one of a few words. The SQL spells them out too, where an index depends on that.

use r2a_shared::api::JobState;
use sqlx::any::{AnyTypeInfo, AnyValueRef};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::{Any, Database, Decode, Encode, Type};
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum LeaseState {
    Held,
    Expired,
    Answered,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TokenKind {
    Owner,
    Reviewer,
    Viewer,
    Predictor,
    Invite,
    #[strum(serialize = "worker")]
    Annotator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum QueueState {
    Queued,
    Running,
    Done,
    Failed,
    Cancelled,
}

impl From<QueueState> for JobState {
    fn from(state: QueueState) -> Self {
        match state {
            QueueState::Queued => Self::Queued,
            QueueState::Running => Self::Running,
            QueueState::Done => Self::Done,
            QueueState::Failed => Self::Failed,
            QueueState::Cancelled => Self::Cancelled,
        }
    }
}

/// sqlx derives this for SQLite and for PostgreSQL, but not for the driver that serves both.
macro_rules! stored_as_text {
    ($($name:ident),*) => {$(
        impl Type<Any> for $name {
            fn type_info() -> AnyTypeInfo {
                <String as Type<Any>>::type_info()
            }
        }

        impl Encode<'_, Any> for $name {
            fn encode_by_ref(&self, buffer: &mut <Any as Database>::ArgumentBuffer) -> Result<IsNull, BoxDynError> {
                Encode::<Any>::encode(self.to_string(), buffer)
            }
        }

        impl Decode<'_, Any> for $name {
            fn decode(value: AnyValueRef<'_>) -> Result<Self, BoxDynError> {
                Ok(<String as Decode<Any>>::decode(value)?.parse()?)
            }
        }
    )*};
}

stored_as_text!(LeaseState, TokenKind, QueueState);
