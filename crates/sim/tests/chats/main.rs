//! The product's rules, checked as chats. `baton_bot_sim::script` explains the lines.

#![allow(clippy::unwrap_used, reason = "helpers here fail their test by panicking, as the tests do")]

mod access;
mod approvals;
mod board;
mod briefs;
mod budgets;
mod carrying;
mod changes;
mod checks;
mod costs;
mod crashes;
mod dashboard;
mod delegation;
mod deploys;
mod files;
mod forgetting;
mod giving;
mod groups;
mod leaks;
mod limits;
mod links;
mod moves;
mod notebook;
mod noticing;
mod outages;
mod outside_agents;
mod programs;
mod quarantine;
mod records;
mod relay;
mod results;
mod reviews;
mod schedules;
mod search;
mod seeing;
mod simulation;
mod steering;
mod takeovers;
mod talking;
mod tasks;
mod team;
mod waits;
mod windows;
