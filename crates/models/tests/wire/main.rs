//! The clients over the wire, against loopback servers.
#![cfg(test)]

mod connections;
mod failures;
mod histories;
mod server;
mod services;
