//! Slash commands and their suggestions, the menu of a message, buttons and forms.

use baton_bot_core::command::{COMMANDS, CommandSpec, DELEGATE_THIS, question_for};
use baton_bot_core::ports::adapter::Attachment;
use baton_bot_wire::clip;
use serde::Deserialize;
use serde_json::Value;
use serenity::all::{
    ChannelId, CommandOptionType, CommandType, CreateActionRow, CreateAutocompleteResponse, CreateCommand,
    CreateCommandOption, CreateInputText, CreateInteractionResponse, CreateInteractionResponseMessage, CreateModal,
    GuildId, InputTextStyle, InteractionId, InteractionType, Permissions, User, UserId,
};

use crate::files::File;
use crate::lookup::Channel;
use crate::message::Message;

const CANNOT_POST: &str = "I may not write in this channel, so I answer you in a direct message. If none comes, allow \
                           them in this server's privacy settings.";
const FILE: &str = "file";
/// A second option makes a command slower to type, so only those that hand work to a child have one.
const WITH_A_FILE: [&str; 2] = ["delegate", "agents"];

pub fn declarations() -> Vec<CreateCommand> {
    COMMANDS.iter().map(declaration).chain([CreateCommand::new(DELEGATE_THIS.0).kind(CommandType::Message)]).collect()
}

fn declaration(command: &CommandSpec) -> CreateCommand {
    let declared = CreateCommand::new(command.name).description(command.summary);
    if command.forms.is_empty() {
        return declared;
    }
    let forms = command.forms.iter().map(|(form, _)| *form).collect::<Vec<_>>().join(" | ");
    let arguments = CreateCommandOption::new(CommandOptionType::String, "arguments", clip(&forms, 100));
    let declared = declared.add_option(arguments.set_autocomplete(command.completes));
    match WITH_A_FILE.contains(&command.name) {
        true => {
            declared.add_option(CreateCommandOption::new(CommandOptionType::Attachment, FILE, "A file for the child"))
        }
        false => declared,
    }
}

/// As much of an interaction as we use. serenity's holds the whole message under a button, and fails with it.
#[derive(Deserialize)]
pub struct Interaction {
    pub id: InteractionId,
    pub token: String,
    #[serde(rename = "type")]
    pub kind: InteractionType,
    pub guild_id: Option<GuildId>,
    pub channel_id: ChannelId,
    pub channel: Option<Channel>,
    /// Ours, in that channel.
    app_permissions: Option<Permissions>,
    member: Option<Member>,
    user: Option<User>,
    data: Data,
}

#[derive(Deserialize)]
struct Member {
    user: User,
    nick: Option<String>,
    #[serde(default)]
    roles: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    name: String,
    options: Vec<Argument>,
    custom_id: String,
    resolved: Value,
    /// The message whose menu was used.
    target_id: Option<String>,
    /// The rows of a form.
    components: Value,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(default)]
    name: String,
    value: String,
}

impl Interaction {
    /// With their name in this server, or else their usual one.
    pub fn sender(&self) -> Option<(UserId, &str)> {
        let user = self.member.as_ref().map(|member| &member.user).or(self.user.as_ref())?;
        Some((user.id, self.member.as_ref().and_then(|member| member.nick.as_deref()).unwrap_or(user.display_name())))
    }

    pub fn roles(&self) -> &Value {
        self.member.as_ref().map_or(&Value::Null, |member| &member.roles)
    }

    /// Those whom its text mentions. Discord may leave out who they are.
    pub fn mentioned(&self) -> Vec<Value> {
        let ids = self.arguments().split("<@").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        let user = |id: &str| {
            self.data.resolved["users"].get(id).cloned().unwrap_or(serde_json::json!({ "id": id, "username": id }))
        };
        ids.map(user).collect()
    }

    pub fn name(&self) -> &str {
        &self.data.name
    }

    pub fn arguments(&self) -> &str {
        self.data.options.iter().find(|option| option.name != FILE).map_or("", |argument| &argument.value)
    }

    /// Each file's source is its address, which is signed for that file alone and expires.
    pub fn attachments(&self) -> Vec<Attachment> {
        let files = self.data.resolved["attachments"].as_object().into_iter().flat_map(|by_id| by_id.values());
        files.map(File::attached).map(|file| file.with_source(file.address.to_owned())).collect()
    }

    /// The message whose menu was used.
    pub fn target(&self) -> Option<Message> {
        Message::deserialize(&self.data.resolved["messages"][self.data.target_id.as_ref()?]).ok()
    }

    /// Commands come from channels that the bot cannot even see.
    pub fn is_from_closed_channel(&self) -> bool {
        let in_thread = self.channel.as_ref().is_some_and(|channel| channel.holder().is_some());
        let writing = if in_thread { Permissions::SEND_MESSAGES_IN_THREADS } else { Permissions::SEND_MESSAGES };
        let lacks = |ours: Permissions| !ours.administrator() && !ours.contains(Permissions::VIEW_CHANNEL | writing);
        self.guild_id.is_some() && self.kind == InteractionType::Command && self.app_permissions.is_some_and(lacks)
    }

    /// The command that it runs.
    pub fn line(&self) -> Option<String> {
        let button = &self.data.custom_id;
        match self.kind {
            InteractionType::Command if self.data.target_id.is_some() => Some(DELEGATE_THIS.1.to_owned()),
            InteractionType::Command => Some(format!("{} {}", self.name(), self.arguments()).trim_end().to_owned()),
            InteractionType::Component => question_for(button).is_none().then(|| button.clone()),
            InteractionType::Modal => {
                Some(format!("{button} {}", self.data.components[0]["components"][0]["value"].as_str()?))
            }
            _ => None,
        }
    }

    /// Answers come later, as ordinary messages, since an interaction's token lasts only 15 minutes.
    pub fn receipt(&self, suggest: impl FnOnce() -> Vec<String>) -> CreateInteractionResponse {
        let aside = |text: &str| {
            CreateInteractionResponse::Message(CreateInteractionResponseMessage::new().content(text).ephemeral(true))
        };
        match self.kind {
            _ if self.is_from_closed_channel() => aside(CANNOT_POST),
            InteractionType::Command if self.data.target_id.is_some() => aside("`/delegate`"),
            // Arguments may hold a code or a ping, so only the name is echoed.
            InteractionType::Command => aside(&format!("`/{}`", self.name())),
            InteractionType::Component if let Some(question) = question_for(&self.data.custom_id) => {
                let field = CreateInputText::new(InputTextStyle::Paragraph, clip(&question, 45), "words");
                let form = CreateModal::new(&self.data.custom_id, "Baton");
                CreateInteractionResponse::Modal(form.components(vec![CreateActionRow::InputText(field)]))
            }
            InteractionType::Autocomplete => {
                let usable = suggest().into_iter().filter(|it| !it.is_empty() && clip(it, 100) == it).take(25);
                let add = |list: CreateAutocompleteResponse, it: String| list.add_string_choice(it.clone(), it);
                CreateInteractionResponse::Autocomplete(usable.fold(CreateAutocompleteResponse::new(), add))
            }
            _ => CreateInteractionResponse::Acknowledge,
        }
    }
}
