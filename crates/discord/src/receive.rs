//! From the gateway's events to the intake.

use async_trait::async_trait;
use baton_bot_core::ids::PlaceId;
use baton_bot_core::ports::adapter::{Adapter, Body, Incoming, Intake, Rejected, SendError};
use baton_bot_wire::feed::{self, Feed};
use baton_bot_wire::retry::patiently;
use serenity::http::{LightMethod, Route};

use crate::api::{PAGE, channel_of, snowflake};
use crate::commands::{self, Interaction};
use crate::lookup::Channel;
use crate::message::{Message, time_of};
use crate::{Discord, gateway};

/// How much of one place's history is caught up on, in pages.
const MOST_PAGES: usize = 5;

pub enum Event {
    Message(Message),
    Change(Message),
    Interaction(Box<Interaction>),
}

struct Receiver<'a> {
    discord: &'a Discord,
    intake: &'a dyn Intake,
}

pub async fn run(discord: &Discord, intake: &dyn Intake) -> Result<(), Rejected> {
    patiently("reach Discord", || discord.me()).await.map_err(|error| error.rejection())?;
    let (sender, arrivals) = feed::queue();
    let receiver = Receiver { discord, intake };
    let taking =
        async { tokio::join!(register(discord), feed::take(&discord.options.id, &receiver, intake, arrivals)) };
    tokio::select! {
        rejected = gateway::run(discord, intake, &sender) => Err(rejected),
        _ = taking => Ok(()),
    }
}

async fn register(discord: &Discord) {
    let attempt = || async {
        let route = Route::Commands { application_id: discord.application().await?.id };
        discord.api.act(LightMethod::Put, route, &commands::declarations()).await
    };
    if let Err(error) = patiently("register the slash commands", attempt).await {
        tracing::warn!(?error, "Discord refused the slash commands; `!NAME` still works");
    }
}

impl Receiver<'_> {
    async fn channel_of(&self, message: &Message) -> Result<Channel, SendError> {
        Ok(match message.guild() {
            Some(_) => self.discord.channel(message.channel_id).await?,
            None => Channel::direct(message.channel_id),
        })
    }

    async fn channel(&self, interaction: &Interaction) -> Result<Channel, SendError> {
        Ok(match (interaction.guild_id, interaction.channel.clone()) {
            (None, _) => Channel::direct(interaction.channel_id),
            (guild_id, Some(channel)) => Channel { guild_id, ..channel },
            (_, None) => self.discord.channel(interaction.channel_id).await?,
        })
    }
}

#[async_trait]
impl Feed for Receiver<'_> {
    type Event = Event;

    async fn read(&self, event: &Event) -> Result<Option<Incoming>, SendError> {
        let discord = self.discord;
        match event {
            Event::Message(message) => discord.event(message, &self.channel_of(message).await?).await,
            Event::Change(message) => discord.change(message, &self.channel_of(message).await?).await,
            Event::Interaction(interaction) => {
                let (Some(line), Some((user, name))) = (interaction.line(), interaction.sender()) else {
                    return Ok(None);
                };
                let (key, written) = (interaction.id.to_string(), time_of(interaction.id.get()));
                let channel = self.channel(interaction).await?;
                let from = discord.person(user, name);
                let reader = discord.reader(&channel).await?;
                let quote = interaction.target().map(|message| reader.quote(&message));
                let body = Body::Command { line, quote, attachments: interaction.attachments() };
                let channel = match interaction.is_from_closed_channel() {
                    true => Channel::direct(channel_of(&discord.direct_place(&from.id).await?)?),
                    false => channel,
                };
                let mut event = discord.incoming(key, written, &channel, from, body).await?;
                event.surroundings.mentions =
                    discord.mentions(interaction.mentioned().iter(), |id, _| format!("<@{id}>"));
                discord.note_roles(interaction.guild_id, user, interaction.roles());
                Ok(Some(event))
            }
        }
    }

    async fn acknowledge(&self, event: Event) {
        let Event::Interaction(interaction) = event else { return };
        let place = self.channel(&interaction).await.ok().map(|channel| self.discord.place(&channel));
        let receipt = interaction.receipt(|| {
            let (Some(place), Some((user, name))) = (place, interaction.sender()) else { return Vec::new() };
            let user = self.discord.person(user, name).id;
            self.intake.complete(&place, &user, interaction.name(), interaction.arguments())
        });
        // Each interaction has 3 s, so none waits for another's receipt.
        let api = self.discord.api.clone();
        tokio::spawn(async move {
            let route = Route::InteractionResponse { interaction_id: interaction.id, token: &interaction.token };
            if let Err(error) = api.act(LightMethod::Post, route, &receipt).await {
                tracing::debug!(?error, "could not acknowledge an interaction");
            }
        });
    }

    async fn missed(&self, place: &PlaceId, after: &str) -> Result<Vec<Incoming>, SendError> {
        let id = channel_of(place)?;
        let mut after = snowflake(after)?;
        let mut events = Vec::new();
        for _ in 0..MOST_PAGES {
            let page = self.discord.api.history(id, Some(("after", after)), PAGE).await?;
            for message in page.iter().filter(|message| message.may_be_for_us()) {
                events.extend(self.discord.event(message, &self.discord.channel(id).await?).await?);
            }
            match page.last() {
                Some(last) if page.len() == PAGE => after = last.id,
                _ => break,
            }
        }
        Ok(events)
    }
}
