//! The manifest from which a workspace makes its own Baton app.

use baton_bot_core::command::{COMMANDS, CommandSpec, DELEGATE_THIS};
use slack_morphism::{
    SlackAppManifest, SlackAppManifestDisplayInformation, SlackAppManifestFeatures, SlackAppManifestFeaturesAppHome,
    SlackAppManifestFeaturesBotUser, SlackAppManifestFeaturesShortcut, SlackAppManifestFeaturesSlashCommand,
    SlackAppManifestOAuthConfig, SlackAppManifestOAuthConfigScopes, SlackAppManifestSettings,
    SlackAppManifestSettingsEventSubscriptions, SlackAppManifestSettingsInteractivity, SlackShortcutType,
};

use crate::interactions::DELEGATE;

/// Slack refuses a whole manifest for one of its own names. These work as `/baton NAME`.
const RESERVED: [&str; 2] = ["status", "help"];

const EVENTS: [&str; 6] =
    ["app_home_opened", "app_mention", "message.channels", "message.groups", "message.im", "message.mpim"];

/// Each scope, and what does not work without it.
pub const SCOPES: &[(&str, &str)] = &[
    ("app_mentions:read", "mentions"),
    ("channels:history", "public channels"),
    ("channels:read", "the names of public channels"),
    ("chat:write", "answers"),
    ("chat:write.public", "answers to commands in channels that the bot has not joined"),
    ("commands", "slash commands, and Delegate this"),
    ("files:read", "reading files"),
    ("files:write", "sending files"),
    ("groups:history", "private channels"),
    ("groups:read", "the names of private channels"),
    ("im:history", "direct chats"),
    ("im:write", "starting a direct chat"),
    ("mpim:history", "group chats"),
    ("reactions:write", "showing that a mention was heard"),
    ("users:read", "people's names and time zones"),
];

/// As JSON, to paste into "Create New App, From a manifest".
pub fn manifest() -> String {
    let commands = COMMANDS.iter().filter(|command| !RESERVED.contains(&command.name)).map(slash_command);
    let display = SlackAppManifestDisplayInformation::new("Baton".into())
        .with_description("Delegates work to AI agents that report back".into());
    let home = SlackAppManifestFeaturesAppHome::new()
        .with_home_tab_enabled(true)
        .with_messages_tab_enabled(true)
        .with_messages_tab_read_only_enabled(false);
    let shortcut = SlackAppManifestFeaturesShortcut {
        name: DELEGATE_THIS.0.into(),
        callback_id: DELEGATE.into(),
        description: "Start a child on this message".into(),
        ty: SlackShortcutType::Message,
    };
    let features = SlackAppManifestFeatures::new()
        .with_app_home(home)
        .with_bot_user(SlackAppManifestFeaturesBotUser { display_name: "Baton".into(), always_online: true })
        .with_shortcuts(vec![shortcut])
        .with_slash_commands(commands.collect());
    let scopes = SCOPES.iter().map(|&(scope, _)| scope).chain([crate::people::GROUPS_SCOPE]);
    let scopes = SlackAppManifestOAuthConfigScopes::new().with_bot(scopes.map(Into::into).collect());
    let events = SlackAppManifestSettingsEventSubscriptions::new().with_bot_events(EVENTS.map(Into::into).into());
    let settings = SlackAppManifestSettings::new()
        .with_event_subscriptions(events)
        .with_interactivity(SlackAppManifestSettingsInteractivity::new(true))
        .with_socket_mode_enabled(true);
    let manifest = SlackAppManifest::new(display)
        .with_features(features)
        .with_oauth_config(SlackAppManifestOAuthConfig::new().with_scopes(scopes))
        .with_settings(settings);
    serde_json::to_string_pretty(&manifest).unwrap_or_default() + "\n"
}

fn slash_command(command: &CommandSpec) -> SlackAppManifestFeaturesSlashCommand {
    SlackAppManifestFeaturesSlashCommand::new(format!("/{}", command.name), command.summary.into())
        // Otherwise a mention comes without its person's id.
        .with_should_escape(true)
        .opt_usage_hint(command.forms.first().map(|(form, _)| form.to_string()))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    #[test]
    fn the_deployed_manifest_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/slack-manifest.json");
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            std::fs::write(path, super::manifest()).unwrap();
        }
        let read = |text: String| serde_json::from_str::<Value>(&text).unwrap();
        let deployed = read(std::fs::read_to_string(path).unwrap());
        assert!(deployed == read(super::manifest()), "run `UPDATE_EXPECT=1 cargo test -p baton-bot-slack`");
        assert!(deployed["features"]["slash_commands"].as_array().unwrap().len() <= 25, "Slack takes no more");
    }
}
