//! `[personalities]` and `[profiles.NAME]`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use baton_bot_acp::AgentOptions;
use baton_bot_core::ids::{FolderId, ModelName, PersonalityName, ProfileName, digest};
use baton_bot_core::settings::{Fallback, Profile};
use baton_bot_tools::ProfileOptions;

use super::changes;
use super::kinds::{Kind, Shape, any_text, list, name_of};
use super::mcp::McpServers;
use super::reader::Field;
use super::tools;

pub type Personalities = BTreeMap<PersonalityName, String>;

#[derive(Default)]
pub struct Profiles {
    pub settings: BTreeMap<ProfileName, Profile>,
    pub tools: BTreeMap<ProfileName, ProfileOptions>,
    pub agents: BTreeMap<ProfileName, AgentOptions>,
}

pub fn personalities() -> Kind<Personalities> {
    Kind::new(Shape::Named(Box::new(Shape::Text)), |field| {
        let personality = |(name, field): (&str, Field)| (PersonalityName::new(name), field.text().unwrap_or_default());
        Some(field.named().into_iter().map(personality).collect())
    })
}

/// `default` always exists. Unless it names a model it has the first, and other profiles have the one that it has.
pub fn read(field: &Field, models: &[ModelName], personalities: &Personalities, servers: &McpServers) -> Profiles {
    let initial = ProfileName::initial();
    let others = field.named().into_iter().filter(|(name, _)| *name != initial.as_str());
    let names = Vec::from_iter(others.clone().map(|(name, _)| ProfileName::new(name)).chain([initial.clone()]));
    let mut usual_model = models.first().cloned().unwrap_or_default();
    let mut profiles = Profiles::default();
    for (name, field) in [(initial.as_str(), field.child(initial.as_str()))].into_iter().chain(others) {
        let name = ProfileName::new(name);
        let table = field.to_table();
        let model = table
            .key("model", name_of("model", models), "a model's name")
            .default_is("that of `default`; there, the first model");
        let fallback =
            table.key("fallback", fallbacks(models, &names), "models or profiles, tried in order when it cannot go on");
        let personality =
            table.key("personality", name_of("personality", personalities.keys()), "a personality's name");
        let description = table.key("description", any_text(), "what it is good for");
        let options = tools::profile(&table, servers);
        let check = changes::check(&table);
        let (on_accept, forge) = changes::on_accept(&table);
        let agent = tools::program(
            &table.key(
                "command",
                list(any_text()),
                "an outside ACP agent that does the work. `model` writes its briefs",
            ),
            &table.key("args", list(any_text()), "that agent's arguments"),
            options.env.clone(),
        );
        let mode = table.key("mode", any_text(), "one of that agent's own modes, such as `acceptEdits`").get();
        let profile = Profile {
            model: model.get().unwrap_or_else(|| usual_model.clone()),
            personality: personality.get(),
            description: description.or_empty(),
            fallbacks: fallback.or_empty(),
            outside: agent.is_some(),
            shared_folder: options.workspace.as_deref().map(folder_id),
            check,
            on_accept,
            ..Profile::default()
        };
        if name == initial {
            usual_model = profile.model.clone();
        }
        profiles.agents.extend(agent.map(|program| (name.clone(), AgentOptions { program, mode })));
        profiles.tools.insert(name.clone(), ProfileOptions { forge, ..options });
        profiles.settings.insert(name, profile);
    }
    profiles
}

/// A name that a model and a profile share means the model.
pub fn fallbacks(models: &[ModelName], profiles: &[ProfileName]) -> Kind<Vec<Fallback>> {
    let (models, profiles) = (models.iter().cloned(), profiles.iter().cloned());
    list(name_of(
        "model or profile",
        &Vec::from_iter(models.map(Fallback::Model).chain(profiles.map(Fallback::Profile))),
    ))
}

pub fn folder_id(folder: &Path) -> FolderId {
    FolderId::new(digest(&PathBuf::from_iter(folder.components()).to_string_lossy()))
}
