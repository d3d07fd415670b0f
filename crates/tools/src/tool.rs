//! What a built-in tool declares about itself. Every word that a model sees is paid for in every request.

use std::path::Path;

use baton_bot_core::ports::tools::{ToolJob, ToolOutput};
use baton_bot_core::ports::workspaces::DiskError;
use serde::de::DeserializeOwned;

use crate::folder::Folder;
use crate::{Failure, ProfileOptions, Toolbox, WebOptions};

/// Implemented by a tool's [`arguments!`]. `catalog.rs` lists the tools.
pub trait Tool: Arguments {
    const NAME: &str;
    const DESCRIPTION: &str;
    /// It changes nothing, so it may run beside other calls and be repeated after a crash.
    const READ_ONLY: bool;
    const TRUSTED_ONLY: bool = false;
    /// A person is asked first, as far as the profile's `approval` says.
    const NEEDS_APPROVAL: bool = false;
    /// These three decide which addresses need approval: see [`baton_bot_core::ports::tools::ToolSpec`].
    const SHOWS_FILES: bool = false;
    const SHOWS_PAGES: bool = false;
    const FETCHES: bool = false;

    fn is_offered(profile: &ProfileOptions, web: &WebOptions) -> bool;

    fn run(self, call: Call<'_>) -> impl Future<Output = Result<ToolOutput, Failure>> + Send;
}

/// What a running tool has besides its arguments.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub toolbox: &'a Toolbox,
    pub job: &'a ToolJob,
    pub profile: &'a ProfileOptions,
    /// Where the space's long results are stored.
    pub outputs: &'a Path,
}

impl Call<'_> {
    /// Runs `work` on the workspace's files, off the runtime's thread.
    pub async fn in_workspace(
        self,
        work: impl FnOnce(&Folder) -> Result<String, DiskError> + Send + 'static,
    ) -> Result<ToolOutput, Failure> {
        Ok(ToolOutput::success(self.toolbox.layout.within(&self.job.workspace, work).await?))
    }
}

pub trait Arguments: DeserializeOwned + Send + 'static {
    const PARAMETERS: &[Parameter];
}

pub struct Parameter {
    pub name: &'static str,
    pub json_type: &'static str,
    pub required: bool,
}

/// A type that an argument can have.
pub trait Argument {
    const JSON_TYPE: &str;
    const REQUIRED: bool = true;
}

impl Argument for String {
    const JSON_TYPE: &str = "string";
}

impl Argument for u64 {
    const JSON_TYPE: &str = "integer";
}

impl Argument for bool {
    const JSON_TYPE: &str = "boolean";
}

impl<T: Argument> Argument for Option<T> {
    const JSON_TYPE: &str = T::JSON_TYPE;
    const REQUIRED: bool = false;
}

/// Declares a struct of arguments, so that what is read and the schema that a model sees come from the same fields.
macro_rules! arguments {
    (pub struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(serde::Deserialize)]
        pub struct $name {
            $($field: $type),*
        }

        impl $crate::tool::Arguments for $name {
            const PARAMETERS: &[$crate::tool::Parameter] = &[$($crate::tool::Parameter {
                name: stringify!($field),
                json_type: <$type as $crate::tool::Argument>::JSON_TYPE,
                required: <$type as $crate::tool::Argument>::REQUIRED,
            }),*];
        }
    };
}

pub(crate) use arguments;
