//! `[store]`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_bot_store::{Options, RedisOptions, Tls, Topology};
use percent_encoding::percent_decode_str;
use url::Url;

use super::kinds::{Kind, Shape, at_least, code, flag, list, path, text, within};
use super::table::{Key, Table};

pub fn lease(table: &Table) -> Duration {
    let meaning = "how long a dead replica keeps its work. The only key that SQLite also takes";
    Duration::from_secs(table.key("lease_seconds", within(1..=3600), meaning).or(10))
}

pub fn options(table: &Table, data_dir: &Path) -> Options {
    let url = table
        .key("url", redis_url(), "`redis://USER:PASSWORD@HOST:PORT/DB`, or `rediss://` for TLS")
        .default_is("SQLite in `data_dir`");
    let keys = RedisKeys { table, has_url: url.is_present() };
    let usual = RedisOptions::new(url.or_empty());
    let redis = RedisOptions {
        prefix: keys.key("prefix", prefix(), "begins every key").or(usual.prefix),
        wait_for_replicas: keys
            .key("wait_replicas", at_least(0), "a write counts once this many replicas have it")
            .or(usual.wait_for_replicas),
        allow_data_loss: keys
            .key(
                "allow_data_loss",
                flag(),
                "serve from a Redis that evicts keys, or has neither an append-only file nor a replica",
            )
            .or(usual.allow_data_loss),
        topology: topology(&keys),
        more_nodes: keys.key("nodes", list(text()), "further sentinels or cluster nodes, as `HOST:PORT`").or_empty(),
        tls: tls(&keys),
        ..usual
    };
    if keys.has_url { Options::Redis(Box::new(redis)) } else { Options::Sqlite(data_dir.join("baton.db")) }
}

/// Declares keys that need a URL. Without one they would be ignored, and the data would quietly go to SQLite.
struct RedisKeys<'t, 'a> {
    table: &'t Table<'a>,
    has_url: bool,
}

impl<'a> RedisKeys<'_, 'a> {
    fn key<T>(&self, name: &'static str, kind: Kind<T>, meaning: &'static str) -> Key<'a, T> {
        let key = self.table.key(name, kind, meaning);
        if key.is_present() && !self.has_url {
            key.problem("is for Redis, and needs `store.url`");
        }
        key
    }
}

fn redis_url() -> Kind<String> {
    Kind::new(Shape::Text, |field| {
        let text = field.text()?;
        let url = text.parse().ok().filter(|url: &Url| matches!(url.scheme(), "redis" | "rediss") && url.has_host());
        let url = field.expect(url, "like redis://HOST:6379, or rediss:// for TLS. Leave it out for SQLite")?;
        if let Some(password) = url.password() {
            field.keep_secret(password);
            field.keep_secret(&percent_decode_str(password).decode_utf8_lossy());
        }
        Some(text)
    })
}

fn prefix() -> Kind<String> {
    Kind::new(Shape::Text, |field| {
        let prefix = Some(field.text()?).filter(|prefix| !prefix.contains(['{', '}']));
        field.expect(prefix, "free of braces, which Redis Cluster reads")
    })
    .shown(|prefix| code(prefix))
}

fn topology(keys: &RedisKeys) -> Topology {
    let master = keys.key("sentinel_master", text(), "use Sentinel. `url` is then a sentinel's address");
    let password = keys.key("sentinel_password", text(), "the sentinels' own password");
    let cluster = keys.key("cluster", flag(), "use Redis Cluster");
    let master = if password.is_present() { master.needed() } else { master.get() };
    let password = password.get().inspect(|text| drop(password.keep_secret(text)));
    match (cluster.or(false), master) {
        (true, Some(_)) => {
            cluster.problem("cannot be combined with `sentinel_master`");
            Topology::Cluster
        }
        (true, None) => Topology::Cluster,
        (false, Some(master)) => Topology::Sentinel { master, password },
        (false, None) => Topology::Single,
    }
}

fn tls(keys: &RedisKeys) -> Tls {
    let ca = keys.key("tls_ca", path(), "a PEM file").default_is("the system's authorities");
    let certificate = keys.key("tls_cert", path(), "a PEM file with the client's certificate");
    let key = keys.key("tls_key", path(), "a PEM file with its key");
    let has_identity = certificate.is_present() || key.is_present();
    Tls { ca: ca.get(), identity: if has_identity { certificate.needed().zip(key.needed()) } else { None } }
}

/// The client's private key, which no tool may read.
pub fn key_file(options: &Options) -> Option<PathBuf> {
    let Options::Redis(redis) = options else { return None };
    redis.tls.identity.clone().map(|(_, key)| key)
}

/// Where Redis listens, which a shell must not reach.
pub fn ports(options: &Options) -> Vec<u16> {
    let Options::Redis(redis) = options else { return Vec::new() };
    let first = Url::parse(&redis.url).ok().and_then(|url| url.port());
    let more = redis.more_nodes.iter().filter_map(|node| node.rsplit_once(':')?.1.parse().ok());
    // Sentinels and clusters lead on to servers that the config does not name, most likely on the usual port.
    [6379].into_iter().chain(first).chain(more).collect()
}
