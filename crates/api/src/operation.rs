//! The shape of an operation, and the table of them all.

use axum::http::{Method, StatusCode};
use baton_bot_core::ids::digest;
use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::call::Call;
use crate::operations::{
    AcceptTask, AskPerson, Delegate, FindCommits, GetAnswer, GetNotes, GetTask, HandBack, ListTasks, PostBrief,
    PostMessage, PullTask, PushSession, RaiseEvent, Search, SteerTask, StopTask, WriteNote,
};
use crate::problem::Problem;

/// Its fields are its arguments: `id` in the path, and the rest in the query of a GET or the body of a POST. Its doc
/// comment is its description.
pub trait Operation: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    /// That of its MCP tool, and its `operationId`.
    const NAME: &'static str;
    const METHOD: Method;
    const PATH: &'static str;
    /// Its body holds git's objects, so it may be larger, and is of no use as an MCP tool.
    const CARRIES_CODE: bool = false;

    type Output: Serialize + DeserializeOwned + JsonSchema + Send;

    fn run(self, call: &Call) -> impl Future<Output = Result<Outcome<Self::Output>, Problem>> + Send;
}

pub struct Outcome<T> {
    pub value: T,
    /// Otherwise the request is stored, and will be carried out.
    pub is_done: bool,
}

impl<T> Outcome<T> {
    pub(crate) fn done(value: T) -> Self {
        Outcome { value, is_done: true }
    }
}

pub(crate) enum Arguments {
    Json(Value),
    Query(String),
}

type Running = BoxFuture<'static, Result<(StatusCode, Value), Problem>>;

pub(crate) struct Spec {
    pub name: &'static str,
    pub method: Method,
    pub path: &'static str,
    pub carries_code: bool,
    input: fn() -> Schema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    pub run: fn(Call, Arguments) -> Running,
}

pub(crate) static OPERATIONS: [Spec; 18] = [
    Spec::of::<Delegate>(),
    Spec::of::<GetTask>(),
    Spec::of::<ListTasks>(),
    Spec::of::<SteerTask>(),
    Spec::of::<StopTask>(),
    Spec::of::<AcceptTask>(),
    Spec::of::<PostMessage>(),
    Spec::of::<PostBrief>(),
    Spec::of::<RaiseEvent>(),
    Spec::of::<AskPerson>(),
    Spec::of::<GetAnswer>(),
    Spec::of::<GetNotes>(),
    Spec::of::<WriteNote>(),
    Spec::of::<Search>(),
    Spec::of::<FindCommits>(),
    Spec::of::<PushSession>(),
    Spec::of::<PullTask>(),
    Spec::of::<HandBack>(),
];

impl Spec {
    const fn of<O: Operation>() -> Spec {
        Spec {
            name: O::NAME,
            method: O::METHOD,
            path: O::PATH,
            carries_code: O::CARRIES_CODE,
            input: || {
                let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
                settings.into_generator().into_root_schema_for::<O>()
            },
            output: |generator| generator.subschema_for::<O::Output>(),
            run: |call, arguments| run::<O>(call, arguments).boxed(),
        }
    }

    /// Its description, and the schema of its arguments.
    pub fn describe(&self) -> (String, Map<String, Value>) {
        let mut schema = (self.input)().as_object().cloned().unwrap_or_default();
        schema.retain(|key, _| !["$schema", "title"].contains(&key.as_str()));
        let description = schema.remove("description");
        (description.as_ref().and_then(Value::as_str).unwrap_or_default().replace('\n', " "), schema)
    }
}

async fn run<O: Operation>(call: Call, arguments: Arguments) -> Result<(StatusCode, Value), Problem> {
    let operation: O = match arguments {
        Arguments::Json(json) => serde_path_to_error::deserialize(json)?,
        Arguments::Query(query) => {
            let pairs = url::form_urlencoded::parse(query.as_bytes());
            serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))?
        }
    };
    let Outcome { value, is_done } = perform(call, operation).await?;
    let status = if is_done { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, serde_json::to_value(value).map_err(Problem::internal)?))
}

pub(crate) async fn perform<O: Operation>(mut call: Call, operation: O) -> Result<Outcome<O::Output>, Problem> {
    let mut arguments = serde_json::to_value(&operation).map_err(Problem::internal)?;
    arguments.sort_all_objects();
    call.fingerprint = digest(&format!("{} {arguments}", O::NAME))[..32].into();
    operation.run(&call).await
}
