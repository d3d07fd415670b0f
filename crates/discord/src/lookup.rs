//! What an event leaves out, asked for once and remembered.

use baton_bot_core::ids::{ChatId, MessageId, PlaceId, ThreadId};
use baton_bot_core::ports::adapter::SendError;
use baton_bot_wire::Cache;
use baton_bot_wire::retry::is_passing;
use serde::Deserialize;
use serenity::all::{
    ApplicationFlags, ApplicationId, ChannelFlags, ChannelId, ChannelType, ForumTagId, GuildId, RoleId, UserId,
};
use serenity::http::Route;
use tokio::sync::OnceCell;

use crate::Discord;
use crate::api::Error;

/// A forum for pictures, which serenity does not know.
const MEDIA_CHANNEL: ChannelType = ChannelType::Unknown(16);

#[derive(Default)]
pub struct Known {
    me: OnceCell<Me>,
    channels: Cache<ChannelId, Channel>,
    /// By thread: whether we wrote the message that it was opened under.
    under_ours: Cache<ChannelId, bool>,
    our_roles: Cache<GuildId, Option<RoleId>>,
}

#[derive(Deserialize)]
pub struct Me {
    pub id: UserId,
    pub username: String,
}

#[derive(Deserialize)]
pub struct Application {
    pub id: ApplicationId,
    #[serde(default)]
    pub flags: ApplicationFlags,
    pub interactions_endpoint_url: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Channel {
    pub id: ChannelId,
    #[serde(rename = "type")]
    pub kind: ChannelType,
    pub guild_id: Option<GuildId>,
    /// A thread's channel, or a channel's category.
    pub parent_id: Option<ChannelId>,
    pub name: Option<String>,
}

impl Channel {
    pub fn direct(id: ChannelId) -> Self {
        Channel { id, kind: ChannelType::Private, guild_id: None, parent_id: None, name: None }
    }

    pub fn is_forum(&self) -> bool {
        matches!(self.kind, ChannelType::Forum | MEDIA_CHANNEL)
    }

    /// A forum post's, as a line of its first message.
    pub fn title(&self) -> String {
        self.name.as_ref().map(|name| format!("Title: {name}")).unwrap_or_default()
    }

    /// The channel that holds this one, if this is a thread or a forum post.
    pub fn holder(&self) -> Option<ChannelId> {
        use ChannelType::{NewsThread, PrivateThread, PublicThread};
        self.parent_id.filter(|_| matches!(self.kind, PublicThread | PrivateThread | NewsThread))
    }
}

impl Discord {
    pub(crate) async fn me(&self) -> Result<&Me, Error> {
        self.known.me.get_or_try_init(|| self.api.get(Route::UserMe)).await
    }

    pub(crate) async fn application(&self) -> Result<Application, Error> {
        self.api.get(Route::Oauth2ApplicationCurrent).await
    }

    pub(crate) async fn channel(&self, channel_id: ChannelId) -> Result<Channel, Error> {
        self.known.channels.get_or_fetch(channel_id, self.api.get(Route::Channel { channel_id })).await
    }

    /// `#ops`, or in a thread `#ops › Disk full`.
    pub(crate) async fn chat_name(&self, channel: &Channel) -> Option<String> {
        let name = channel.name.as_ref().filter(|_| channel.guild_id.is_some())?;
        let Some(holder) = channel.holder() else { return Some(format!("#{name}")) };
        let holder = self.channel(holder).await.ok().and_then(|holder| holder.name);
        Some(holder.map_or_else(|| name.clone(), |holder| format!("#{holder} › {name}")))
    }

    pub(crate) fn place(&self, channel: &Channel) -> PlaceId {
        PlaceId {
            adapter: self.options.id.clone(),
            chat: ChatId::new(channel.holder().unwrap_or(channel.id).to_string()),
            thread: channel.holder().map(|_| ThreadId::new(channel.id.to_string())),
        }
    }

    pub(crate) async fn address_of(&self, place: &PlaceId) -> Option<String> {
        let channel = self.channel(crate::api::channel_of(place).ok()?).await.ok()?;
        Some(format!("https://discord.com/channels/{}/{}", channel.guild_id?, channel.id))
    }

    /// A thread that was opened under a message has that message's id.
    pub(crate) async fn under_ours(&self, thread: &Channel) -> Result<Option<MessageId>, SendError> {
        let Some(holder) = thread.holder() else { return Ok(None) };
        let ask = async {
            let me = self.me().await?.id;
            match self.api.message(holder, thread.id.get().into()).await.map_err(SendError::from) {
                Ok(root) => Ok(root.is_some_and(|root| root.author() == Some(me))),
                Err(error) if is_passing(&error) => Err(error),
                // A forum has no messages of its own.
                Err(_) => Ok(false),
            }
        };
        let ours = self.known.under_ours.get_or_fetch(thread.id, ask).await?;
        Ok(ours.then(|| MessageId::new(thread.id.to_string())))
    }

    /// Where a forum requires a tag, its first that anyone may apply. Asked anew each time, as tags come and go.
    pub(crate) async fn required_tag(&self, channel_id: ChannelId) -> Result<Option<ForumTagId>, Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Forum {
            flags: ChannelFlags,
            available_tags: Vec<Tag>,
        }
        #[derive(Deserialize)]
        struct Tag {
            id: ForumTagId,
            moderated: bool,
        }
        let forum: Forum = self.api.get(Route::Channel { channel_id }).await?;
        let mildest = forum.available_tags.iter().min_by_key(|tag| tag.moderated);
        Ok(mildest.filter(|_| forum.flags.contains(ChannelFlags::REQUIRE_TAG)).map(|tag| tag.id))
    }

    /// The role that Discord made for the bot, which the mention picker offers under the same name.
    pub(crate) async fn our_role(&self, guild_id: GuildId) -> Result<Option<RoleId>, Error> {
        #[derive(Deserialize)]
        struct Role {
            id: RoleId,
            tags: Option<Tags>,
        }
        #[derive(Deserialize)]
        struct Tags {
            bot_id: Option<UserId>,
        }
        let ask = async {
            let me = self.me().await?.id;
            let roles = self.api.get::<Vec<Role>>(Route::GuildRoles { guild_id }).await?;
            Ok(roles.iter().find(|role| role.tags.as_ref().is_some_and(|tags| tags.bot_id == Some(me))).map(|it| it.id))
        };
        self.known.our_roles.get_or_fetch(guild_id, ask).await
    }
}
