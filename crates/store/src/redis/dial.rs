//! One connection to a single server, to the primary that Sentinel names, or to a cluster.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use baton_bot_core::ports::store::StoreError;
use redis::aio::{AsyncPushSender, ConnectionLike, MultiplexedConnection};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{Route, SingleNodeRoutingInfo, SlotAddr};
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ClientTlsConfig, Cmd, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, Pipeline,
    ProtocolVersion, RedisResult, TlsCertificates, Value,
};

use super::options::{RedisOptions, Tls, Topology};
use super::sentinel::{Group, Sentinels, no_primary};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
pub const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);

/// Where a subscribed connection sends what it hears.
pub type Pushes = Option<Arc<dyn AsyncPushSender>>;
/// A host and a port.
pub type Address = (String, u16);

#[derive(Clone)]
pub struct Dialer {
    /// The URL's server, then the further ones.
    nodes: Vec<ConnectionInfo>,
    target: Target,
    connector: Connector,
}

#[derive(Clone)]
enum Target {
    Single,
    Sentinel(Arc<Sentinels>),
    Cluster,
}

/// Connects to one server.
#[derive(Clone)]
pub struct Connector {
    certificates: Option<TlsCertificates>,
}

#[derive(Clone)]
pub enum Connection {
    Server(MultiplexedConnection),
    /// With the address that Sentinel gave for it.
    Primary(MultiplexedConnection, Address),
    Cluster(ClusterConnection),
}

impl Dialer {
    pub fn new(options: &RedisOptions) -> Result<Self, StoreError> {
        let broken = |cause: &str| StoreError::Broken(cause.to_owned());
        let first = options.url.as_str().into_connection_info();
        let first = first.map_err(|_| broken("the Redis URL should look like redis://USER:PASSWORD@HOST:PORT"))?;
        let first = first.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let mut nodes = vec![first.clone()];
        for node in &options.more_nodes {
            let address = node.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
            let (host, port) = address.ok_or_else(|| broken("a further Redis node should look like HOST:PORT"))?;
            nodes.push(moved(&first, &(host.trim_matches(['[', ']']).to_owned(), port)));
        }
        let certificates = certificates(&options.tls)?;
        if certificates.is_some() && !matches!(first.addr(), ConnectionAddr::TcpTls { .. }) {
            return Err(broken("certificates are set, but the Redis URL does not begin with rediss://"));
        }
        let connector = Connector { certificates };
        let target = match options.topology.clone() {
            Topology::Single => Target::Single,
            Topology::Cluster => Target::Cluster,
            Topology::Sentinel { master, password } => {
                let group = Group { connector: connector.clone(), nodes: nodes.clone(), master, password };
                Target::Sentinel(Arc::new(Sentinels::follow(group)))
            }
        };
        Ok(Dialer { nodes, target, connector })
    }

    pub fn is_cluster(&self) -> bool {
        matches!(self.target, Target::Cluster)
    }

    pub async fn dial(&self, pushes: Pushes) -> RedisResult<Connection> {
        match &self.target {
            Target::Single => self.connector.connect(self.nodes[0].clone(), pushes).await.map(Connection::Server),
            Target::Sentinel(sentinels) => self.primary(sentinels.find_primary().await?, pushes).await,
            Target::Cluster => self.cluster(pushes).await.map(Connection::Cluster),
        }
    }

    /// Whether Sentinel names another primary. It waits while a fail-over is choosing one.
    pub async fn is_replaced(&self, connection: &Connection) -> RedisResult<bool> {
        let Target::Sentinel(sentinels) = &self.target else { return Ok(false) };
        let Connection::Primary(_, ours) = connection else { return Ok(false) };
        Ok(sentinels.primary().await?.is_some_and(|primary| primary != *ours))
    }

    /// Returns when Sentinel names another primary.
    pub async fn replaced(&self, connection: &Connection) {
        match (&self.target, connection) {
            (Target::Sentinel(sentinels), Connection::Primary(_, ours)) => sentinels.replaced(ours).await,
            _ => std::future::pending().await,
        }
    }

    async fn primary(&self, address: Address, pushes: Pushes) -> RedisResult<Connection> {
        let mut primary = self.connector.connect(moved(&self.nodes[0], &address), pushes).await?;
        // A sentinel may not have heard of the latest fail-over.
        let role: Vec<Value> = redis::cmd("ROLE").query_async(&mut primary).await?;
        let is_primary = role.first() == Some(&Value::BulkString("master".into()));
        if is_primary { Ok(Connection::Primary(primary, address)) } else { Err(no_primary()) }
    }

    async fn cluster(&self, pushes: Pushes) -> RedisResult<ClusterConnection> {
        // Few retries: the caller tries again, and knows better whether that is still worth it.
        let mut builder = ClusterClient::builder(self.nodes.iter().map(|node| speaking(node.clone(), &pushes)))
            .tcp_settings(self.nodes[0].tcp_settings().clone())
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(RESPONSE_TIMEOUT)
            .min_retry_wait(20)
            .max_retry_wait(200)
            .retries(4);
        if let Some(certificates) = &self.connector.certificates {
            builder = builder.certs(certificates.clone());
        }
        if let Some(pushes) = pushes {
            builder = builder.push_sender(pushes);
        }
        builder.build()?.get_async_connection().await
    }
}

impl Connector {
    pub async fn connect(&self, server: ConnectionInfo, pushes: Pushes) -> RedisResult<MultiplexedConnection> {
        let mut config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(RESPONSE_TIMEOUT));
        let server = speaking(server, &pushes);
        if let Some(pushes) = pushes {
            config = config.set_push_sender(pushes);
        }
        let client = match &self.certificates {
            Some(certificates) => Client::build_with_tls(server, certificates.clone())?,
            None => Client::open(server)?,
        };
        client.get_multiplexed_async_connection_with_config(&config).await
    }
}

impl Connection {
    /// Sends a command to the primary that holds `key`.
    pub async fn send(&mut self, key: &str, command: &Cmd) -> RedisResult<Value> {
        let answer = match self {
            Connection::Server(server) | Connection::Primary(server, _) => server.req_packed_command(command).await,
            Connection::Cluster(cluster) => {
                cluster
                    .route_command(command.clone(), redis::cluster_routing::RoutingInfo::SingleNode(route(key)))
                    .await
            }
        };
        answer?.extract_error()
    }

    /// Sends commands down one socket, to the primary that holds `key`.
    pub async fn send_all(&mut self, key: &str, commands: Pipeline) -> RedisResult<Vec<Value>> {
        let count = commands.len();
        let answers = match self {
            Connection::Server(server) | Connection::Primary(server, _) => {
                server.req_packed_commands(&commands, 0, count).await
            }
            Connection::Cluster(cluster) => cluster.route_pipeline(commands, 0, count, route(key)).await,
        };
        answers?.into_iter().map(Value::extract_error).collect()
    }

    /// On all nodes together.
    pub async fn subscribers(&mut self, channel: &str) -> RedisResult<u64> {
        let mut count = redis::cmd("PUBSUB");
        count.arg("NUMSUB").arg(channel);
        let counts: BTreeMap<String, u64> = match self {
            Connection::Server(server) | Connection::Primary(server, _) => count.query_async(server).await?,
            Connection::Cluster(cluster) => count.query_async(cluster).await?,
        };
        Ok(counts.values().sum())
    }

    pub async fn subscribe(&mut self, channel: &str) -> RedisResult<()> {
        match self {
            Connection::Server(server) | Connection::Primary(server, _) => server.subscribe(channel).await,
            Connection::Cluster(cluster) => cluster.subscribe(channel).await,
        }
    }
}

fn route(key: &str) -> SingleNodeRoutingInfo {
    SingleNodeRoutingInfo::SpecificNode(Route::with_key(key, SlotAddr::Master))
}

/// The same login and TLS at another address.
pub fn moved(like: &ConnectionInfo, address: &Address) -> ConnectionInfo {
    let (host, port) = address.clone();
    like.clone().set_addr(match like.addr() {
        ConnectionAddr::TcpTls { .. } => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
        _ => ConnectionAddr::Tcp(host, port),
    })
}

/// Pushes need RESP3. Answers are read as RESP2, whatever the URL asks for.
fn speaking(server: ConnectionInfo, pushes: &Pushes) -> ConnectionInfo {
    let protocol = if pushes.is_some() { ProtocolVersion::RESP3 } else { ProtocolVersion::RESP2 };
    let settings = server.redis_settings().clone().set_protocol(protocol);
    server.set_redis_settings(settings)
}

fn certificates(tls: &Tls) -> Result<Option<TlsCertificates>, StoreError> {
    let read =
        |file: &Path| std::fs::read(file).map_err(|error| StoreError::Broken(format!("{}: {error}", file.display())));
    let root_cert = tls.ca.as_deref().map(read).transpose()?;
    let client_tls = match &tls.identity {
        Some((certificate, key)) => Some(ClientTlsConfig { client_cert: read(certificate)?, client_key: read(key)? }),
        None => None,
    };
    Ok((root_cert.is_some() || client_tls.is_some()).then_some(TlsCertificates { client_tls, root_cert }))
}
