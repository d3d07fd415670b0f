//! What happens to a whole installation on an ordinary day: long outages, and deploys that change the config.

use std::time::Duration;

use baton_bot_core::ids::{ModelName, ProfileName, RouteName};
use baton_bot_core::settings::{Fallback, Settings};
use tokio::time::Instant;

use super::world::World;
use crate::lock;

/// The route to a profile that can only read.
pub const READING_ROUTE: &str = "look";
pub const PROVIDER_OUTAGE: &str = "long provider outage";

/// Most runs have none, as a long wait costs more to simulate than all the rest.
pub fn now_and_then(world: &World) {
    match world.draw(0..80) {
        roll @ 0..5 if !world.facts().had_long_outage => begin_long_outage(world, roll),
        5..10 => {
            let change = change_config(world, &mut lock(&world.config));
            world.fault("deploy", change.into());
            deploy(world);
        }
        _ => {}
    }
}

fn deploy(world: &World) {
    // It fails while no replica has started yet.
    world.deploys.send(()).ok();
}

fn begin_long_outage(world: &World, roll: u64) {
    let until = Instant::now() + Duration::from_secs(world.draw(30..200));
    let kind = {
        let facts = &mut *world.facts();
        let (kind, away_until) = match roll {
            0 => ("long store outage", &mut facts.store_away_until),
            1 => ("long platform outage", &mut facts.platforms_away_until),
            2 => ("long downtime", &mut facts.replicas_down_until),
            _ => (PROVIDER_OUTAGE, &mut facts.models_away_until),
        };
        *away_until = Some(until);
        facts.had_long_outage = true;
        kind
    };
    world.fault(format_args!("for {} s", until.duration_since(Instant::now()).as_secs()), kind.into());
    world.stir_until(until);
    if roll == 2 {
        deploy(world);
    }
}

fn change_config(world: &World, config: &mut Settings) -> &'static str {
    let route = RouteName::new(READING_ROUTE);
    let reader = config.delegation.profile_routes.get(&route).map(|route| route.target.clone());
    match (world.draw(0..5), reader) {
        (0, _) => {
            config.personalities.clear();
            config.profiles.values_mut().for_each(|profile| profile.personality = None);
            "removed personality"
        }
        (1, Some(reader)) => {
            config.profiles.remove(&reader);
            config.delegation.profile_routes.remove(&route);
            "removed profile and route"
        }
        (2, Some(reader)) => {
            let renamed = ProfileName::new(format!("{reader}-new"));
            let profile = config.profiles.remove(&reader);
            config.profiles.extend(profile.map(|profile| (renamed.clone(), profile)));
            config.delegation.profile_routes.entry(route).and_modify(|route| route.target = renamed);
            "renamed profile"
        }
        _ => {
            rename_models(config);
            "renamed models"
        }
    }
}

fn rename_models(config: &mut Settings) {
    let renamed = |name: &ModelName| ModelName::new(format!("{name}-new"));
    config.models = config.models.iter().map(|(name, model)| (renamed(name), model.clone())).collect();
    let delegation = &mut config.delegation;
    let uses = (config.profiles.values_mut().map(|profile| &mut profile.model))
        .chain(&mut delegation.model)
        .chain(delegation.fallbacks.iter_mut().filter_map(|fallback| match fallback {
            Fallback::Model(model) => Some(model),
            Fallback::Profile(_) => None,
        }))
        .chain(delegation.model_map.values_mut().map(|route| &mut route.target));
    uses.for_each(|name| *name = renamed(name));
}
