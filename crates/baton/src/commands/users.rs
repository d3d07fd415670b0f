//! `baton pair` and `baton users`. They change the access list only by envelopes, which a running bot reads.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use baton_bot_core::access::{Access, Code, Event, Input, Member, PeopleChange};
use baton_bot_core::actor::State;
use baton_bot_core::effect::Envelope;
use baton_bot_core::ids::{ActorId, UserId};
use baton_bot_core::ports::store::{DedupKey, Store};
use baton_bot_core::tasks::{TaskAction, TaskFilter};
use baton_bot_core::{record, text};
use baton_bot_runtime::{Clock, inspect};
use baton_bot_store::ManagedStore;

use super::agents::{all_tasks, operators_reader};
use crate::config::Config;
use crate::identity;

/// How long a running bot is given to read an envelope.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

#[derive(clap::Subcommand)]
pub enum Action {
    /// List everyone who is let in (the default)
    List,
    /// Shut out someone whom a pairing, a chat or a role let in
    Revoke {
        /// As `baton users` shows them, such as telegram:1001, or the id alone
        user: String,
    },
    /// Have chats and roles let someone in again
    Restore { user: String },
}

pub async fn pair(code: &str, config: &Config) -> Result<()> {
    let store = baton_bot_store::open(&config.store).await?;
    let access = access_to_be(&*store).await?;
    let who = access.knocker(&Code::of(code), Clock::system().now());
    let who = who.context("Nobody is waiting with that code. A code works once, and lasts an hour.")?;
    tell(&*store, &Envelope::Access(Input::Admit(who.clone()))).await?;
    let from = takes_effect(&*store, |access| access.is_paired(who.user())).await?;
    Ok(writeln!(io::stdout(), "{} ({}) is let in{from}.", text::line(&who.person.name, 60), who.user())?)
}

pub async fn run(action: Option<Action>, config: &Config) -> Result<()> {
    let store = baton_bot_store::open(&config.store).await?;
    let access = access_to_be(&*store).await?;
    match action.unwrap_or(Action::List) {
        Action::List => Ok(list(&access, config)?),
        Action::Revoke { user } => revoke(&*store, &find(user.trim(), &access, config)?, &access, config).await,
        Action::Restore { user } => restore(&*store, &find(user.trim(), &access, config)?, &access).await,
    }
}

/// Everyone whom the config names, and as what.
fn configured(config: &Config) -> impl Iterator<Item = (UserId, &str)> {
    config.settings.platforms.iter().flat_map(|(platform_id, platform)| {
        platform.admins.union(&platform.allow_users).map(|id| {
            let role = if platform.admins.contains(id) { "admin" } else { "user" };
            (UserId { realm: platform_id.clone(), id: id.clone() }, role)
        })
    })
}

fn list(access: &Access, config: &Config) -> io::Result<()> {
    let line = |who: String, role: &str, how: &str| format!("{who:<32} {role:<5}  {how}\n");
    let mut lines = String::from_iter(configured(config).map(|(id, role)| line(id.to_string(), role, "in the config")));
    for (platform_id, platform) in &config.settings.platforms {
        let chats = platform.allow_chats.iter();
        lines.extend(
            chats.map(|chat| line(format!("{platform_id}:{chat}"), "chat", "in the config: all who speak there")),
        );
        let roles =
            [("user", &platform.roles.allowed), ("user", &platform.roles.trusted), ("admin", &platform.roles.admins)];
        for (level, roles) in roles {
            lines.extend(
                roles
                    .iter()
                    .map(|role| line(format!("{platform_id}:{role}"), level, "in the config: all with this role")),
            );
        }
    }
    for (user, roles) in access.people.roles.iter().filter(|(user, _)| !access.people.shut_out.contains(user)) {
        let name = text::line(access.people.name_of(user).unwrap_or_default(), 60);
        lines += &line(
            user.to_string(),
            "role",
            format!("{} {name}", Vec::from_iter(roles.iter().cloned()).join(", ")).trim_end(),
        );
    }
    lines.extend(access.people.shut_out.iter().map(|user| line(user.to_string(), "none", "shut out")));
    for Member { who, admin, since } in &access.members {
        let how = format!("paired {}: {}", since.stamp(&config.settings.time_zone), text::line(&who.person.name, 60));
        lines += &line(who.user().to_string(), if *admin { "admin" } else { "user" }, &how);
    }
    write!(io::stdout(), "{}", if lines.is_empty() { "Nobody is let in yet.\n" } else { &lines })
}

/// With its platform, an id need not have been seen before.
fn find(typed: &str, access: &Access, config: &Config) -> Result<UserId> {
    let is_meant = |user: &UserId| user.id == typed || user.to_string() == typed;
    ensure!(
        !configured(config).any(|(user, _)| is_meant(&user)),
        "{typed} is listed in the config. Remove them there first, and send the bot SIGHUP."
    );
    let people = &access.people;
    let seen = (access.members.iter().map(|member| member.who.user()))
        .chain(people.known.iter().map(|known| &known.person.id))
        .chain(people.roles.iter().map(|(user, _)| user))
        .chain(&people.shut_out);
    let in_full = config.settings.platforms.keys().filter_map(|realm| {
        let id = typed.strip_prefix(realm.as_str())?.strip_prefix(':').filter(|id| !id.is_empty())?;
        Some(UserId { realm: realm.clone(), id: id.into() })
    });
    let found = BTreeSet::from_iter(seen.filter(|user| is_meant(user)).cloned().chain(in_full));
    match Vec::from_iter(found).as_slice() {
        [] => {
            bail!("{typed} is not paired, and has not spoken in a group. Give the platform too, as in discord:{typed}.")
        }
        [only] => Ok(only.clone()),
        several => bail!("Say which: {}.", text::choices(several)),
    }
}

async fn revoke(store: &dyn ManagedStore, user: &UserId, before: &Access, config: &Config) -> Result<()> {
    tell(store, &Envelope::Access(Input::Revoke(user.clone()))).await?;
    let from = takes_effect(store, |access| access.people.shut_out.contains(user)).await?;
    let reader = operators_reader(store, before, config);
    let mut tasks =
        all_tasks(&reader, &TaskFilter { people: Some(vec![user.clone()]), ..TaskFilter::default() }).await?;
    tasks.retain(|task| task.owner.user() == user && task.ended.is_none() && task.number.depth() == 1);
    let (in_groups, direct): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|task| task.group);
    // Each would end by itself at its next step, but a long call could keep it from that for minutes.
    for task in &direct {
        tell(store, &reader.authorize(&task.id(), TaskAction::Stop).await?).await?;
    }
    let stopped = text::count(direct.len(), "child", "children");
    let offered = (!in_groups.is_empty()).then(|| format!(" and {} to offer to the admins", in_groups.len()));
    Ok(writeln!(io::stdout(), "{user} is shut out{from}, with {stopped} to stop{}.", offered.unwrap_or_default())?)
}

async fn restore(store: &dyn Store, user: &UserId, access: &Access) -> Result<()> {
    ensure!(access.people.shut_out.contains(user), "{user} is not shut out. `baton users` lists who is.");
    tell(store, &Envelope::Access(Input::People(PeopleChange::Restored(user.clone())))).await?;
    let from = takes_effect(store, |access| !access.people.shut_out.contains(user)).await?;
    Ok(writeln!(io::stdout(), "Chats and roles let {user} in again{from}. Someone who was paired needs a new code.")?)
}

async fn tell(store: &dyn Store, envelope: &Envelope) -> Result<()> {
    let (to, input) = envelope.seal();
    store.append(&to, &DedupKey::Key(format!("{:x}", identity::random()?)), &input).await?;
    Ok(())
}

/// The access list, with those of our envelopes that no bot has read yet.
async fn access_to_be(store: &dyn ManagedStore) -> Result<Access> {
    // In this order, an envelope that is read meanwhile counts twice, which is harmless, and not never.
    let unread = store.dump(&ActorId::access()).await?.inbox;
    let mut access: Access = inspect::read(store, &ActorId::access()).await?;
    for envelope in unread {
        match record::decode(&envelope) {
            Ok(Input::Admit(who)) => {
                access.apply(&Event::Paired(Member { who, admin: false, since: Clock::system().now() }));
            }
            Ok(Input::Revoke(user)) => {
                access.apply(&Event::Revoked(user.clone()));
                access.apply(&Event::People(PeopleChange::ShutOut(user)));
            }
            Ok(Input::People(change)) => access.apply(&Event::People(change)),
            _ => {}
        }
    }
    Ok(access)
}

/// Waits for a running bot to make a change. Returns words for when it holds, which are none if it does now.
async fn takes_effect(store: &dyn Store, holds: impl Fn(&Access) -> bool) -> Result<&'static str> {
    let until = tokio::time::Instant::now() + PATIENCE;
    while !holds(&inspect::read(store, &ActorId::access()).await?) {
        if tokio::time::Instant::now() > until {
            return Ok(" from when the bot next runs");
        }
        tokio::time::sleep(POLL).await;
    }
    Ok("")
}
