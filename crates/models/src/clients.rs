//! All configured models, by name.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError, RwLock};

use async_trait::async_trait;
use baton_bot_core::ids::ModelName;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::models::{Failure, ModelError, Models, Reply, Request, Unwatched, Watcher};
use baton_bot_core::transcript::{Image, Message};

use crate::endpoint::{Endpoint, audio_format};
use crate::exchange::Http;
use crate::gate::Gate;
use crate::options::{ModelOptions, Provider};

#[derive(Default)]
pub struct ModelClients {
    endpoints: RwLock<BTreeMap<ModelName, Arc<Endpoint>>>,
}

impl ModelClients {
    /// Connects to nothing until a model is asked.
    pub fn new(models: &BTreeMap<ModelName, ModelOptions>) -> Self {
        let clients = ModelClients::default();
        clients.reload(models);
        clients
    }

    /// Replaces the models. Running requests finish, and still count against their endpoint's limit.
    pub fn reload(&self, models: &BTreeMap<ModelName, ModelOptions>) {
        let mut endpoints = self.endpoints.write().unwrap_or_else(PoisonError::into_inner);
        let mut gates: HashMap<String, Arc<Gate>> =
            endpoints.values().map(|endpoint| (endpoint.options.identity(), endpoint.gate.clone())).collect();
        let mut servers: HashMap<_, Arc<Http>> = HashMap::new();
        endpoints.clear();
        for (name, options) in models {
            let gate = gates.entry(options.identity()).or_default().clone();
            let sharing = models.values().filter(|other| other.identity() == options.identity());
            gate.set_limit(sharing.filter_map(|other| other.max_concurrent).min());
            let http = servers.entry((options.base_url.origin(), options.timeouts.connect)).or_default().clone();
            endpoints.insert(name.clone(), Arc::new(Endpoint::new(options.clone(), gate, http)));
        }
    }

    fn endpoint(&self, name: &ModelName) -> Result<Arc<Endpoint>, ModelError> {
        let found = self.endpoints.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        found.ok_or_else(|| refused(format!("the config no longer has a model named {name}")))
    }
}

#[async_trait]
impl Models for ModelClients {
    async fn complete(&self, request: &Request, watcher: &dyn Watcher) -> Result<Reply, ModelError> {
        self.endpoint(&request.model)?.complete(request, watcher).await
    }

    async fn transcribe(&self, model: &ModelName, audio: File) -> Result<String, ModelError> {
        let endpoint = self.endpoint(model)?;
        match endpoint.options.provider {
            Provider::Anthropic => Err(refused("Anthropic's models do not take audio".into())),
            Provider::Gemini => Ok(endpoint.complete(&dictation(model, audio)?, &Unwatched).await?.message.text),
            _ => endpoint.transcribe(&audio).await,
        }
    }
}

/// Gemini has no route for speech, and takes audio in a chat as it takes a picture.
fn dictation(model: &ModelName, audio: File) -> Result<Request, ModelError> {
    if !(1..=crate::history::MAX_IMAGE_BYTES).contains(&audio.bytes.len()) {
        return Err(refused("the recording is empty or too long".into()));
    }
    let media_type = format!("audio/{}", audio_format(&audio));
    let text = "Write down exactly what is said in this recording, and nothing else.".into();
    Ok(Request {
        model: model.clone(),
        system: String::new(),
        tools: Vec::new(),
        messages: vec![Message::User {
            text,
            images: vec![Image { path: audio.name, media_type, bytes: audio.bytes }],
        }],
        cache_key: String::new(),
        urgent: true,
        impatient: false,
        after_outage: false,
    })
}

fn refused(cause: String) -> ModelError {
    ModelError { kind: Failure::Refused, cause }
}
