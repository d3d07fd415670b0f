//! Why an actor could not be driven further.

use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record::RecordError;

use crate::store::loading::LoadError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DriveError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("input {0} cannot be read or stepped")]
    BadInput(u64),
    #[error("a step panicked")]
    Panic,
    #[error("its steps keep bringing the process down")]
    Crashes,
}

impl From<LoadError> for DriveError {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Store(error) => error.into(),
            LoadError::Record(error) => error.into(),
        }
    }
}
