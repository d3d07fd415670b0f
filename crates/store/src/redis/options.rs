//! How to reach Redis.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone)]
pub struct RedisOptions {
    /// `redis://USER:PASSWORD@HOST:PORT/DB`, or `rediss://` for TLS. With Sentinel the address is a sentinel's, and the
    /// rest applies to the servers that it names.
    pub url: String,
    /// Further sentinels or cluster nodes to try, as `HOST:PORT`.
    pub more_nodes: Vec<String>,
    pub topology: Topology,
    /// Begins every key and channel.
    pub prefix: String,
    pub tls: Tls,
    /// A write counts only once this many replicas have it.
    pub wait_for_replicas: u32,
    /// A bot may serve from a Redis that has a [`Risk`](crate::Risk).
    pub allow_data_loss: bool,
}

#[derive(Clone, Default)]
pub enum Topology {
    #[default]
    Single,
    Sentinel {
        /// The name under which the sentinels watch the primary.
        master: String,
        /// The sentinels' own, if they ask for one.
        password: Option<String>,
    },
    Cluster,
}

/// PEM files, for a `rediss://` URL.
#[derive(Debug, Clone, Default)]
pub struct Tls {
    /// Trusted instead of the system's authorities.
    pub ca: Option<PathBuf>,
    /// Our certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl RedisOptions {
    pub fn new(url: impl Into<String>) -> Self {
        RedisOptions {
            url: url.into(),
            more_nodes: Vec::new(),
            topology: Topology::Single,
            prefix: "baton".into(),
            tls: Tls::default(),
            wait_for_replicas: 0,
            allow_data_loss: false,
        }
    }
}

/// Leaves out whatever may hold a password.
impl fmt::Debug for RedisOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisOptions").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}
