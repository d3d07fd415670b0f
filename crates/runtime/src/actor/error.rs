//! Why an actor could not be driven further.

use baton_bot_core::ports::store::StoreError;

use crate::store::loading::LoadError;
use crate::store::records::BadRecord;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DriveError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Record(#[from] BadRecord),
    #[error("the step of input {0} panicked")]
    InputPanic(u64),
    #[error("a step panicked")]
    Panic,
    #[error("its steps keep bringing the process down, so no start tries it again")]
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
