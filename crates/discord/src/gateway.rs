//! The gateway's sockets, one for each shard.
//!
//! serenity's `Client` loses the order of events, its `Shard` cannot be read from outside it, and both ignore the
//! identify budget and the system's certificate roots. So the protocol is spoken here, with serenity's types.

use std::convert::Infallible;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use baton_bot_core::ports::adapter::{Intake, Rejected, SendError};
use baton_bot_wire::feed::Arrival;
use baton_bot_wire::http::ANSWER_WITHIN;
use baton_bot_wire::rejected;
use baton_bot_wire::retry::{Backoff, patiently};
use baton_bot_wire::socket::{Frame, Socket};
use futures::future::select_all;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use serenity::all::{BotGateway, GatewayIntents, SessionStartLimit};
use serenity::constants::{GATEWAY_VERSION, Opcode, close_codes};
use serenity::http::Route;
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, sleep, sleep_until};

use crate::Discord;
use crate::api::bad_token;
use crate::diagnose::no_message_content;
use crate::message::Message;
use crate::receive::Event;

const INTENTS: GatewayIntents = GatewayIntents::GUILDS
    .union(GatewayIntents::GUILD_MESSAGES)
    .union(GatewayIntents::DIRECT_MESSAGES)
    .union(GatewayIntents::MESSAGE_CONTENT);
const BETWEEN_IDENTIFIES: Duration = Duration::from_secs(5);
/// With fewer identifies left for the day, the rest are spread over it. Running out resets the token.
pub const LOW_BUDGET: u64 = 100;
/// After this many tries in a row, a session is taken to be gone.
const MOST_RESUMES: u32 = 4;

/// What the shards share.
struct Gateway<'a> {
    discord: &'a Discord,
    intake: &'a dyn Intake,
    arrivals: &'a mpsc::Sender<Arrival<Event>>,
    shards: u32,
    connected: AtomicU32,
    next_identify: &'a Mutex<Instant>,
}

struct Shard<'a> {
    gateway: &'a Gateway<'a>,
    number: u32,
    session: Option<Session>,
    sequence: Option<u64>,
    resumes: u32,
    connected: bool,
}

#[derive(Deserialize)]
struct Session {
    session_id: String,
    resume_gateway_url: String,
}

#[derive(Deserialize)]
struct Packet<'a> {
    op: Opcode,
    #[serde(borrow)]
    d: Option<&'a RawValue>,
    s: Option<u64>,
    t: Option<&'a str>,
}

/// Why a socket ended.
enum End {
    Dropped(SendError),
    MoreShardsNeeded,
    Rejected(Rejected),
}

pub async fn run(discord: &Discord, intake: &dyn Intake, arrivals: &mpsc::Sender<Arrival<Event>>) -> Rejected {
    let next_identify = &Mutex::new(Instant::now());
    loop {
        let shards = match advice(discord).await {
            Ok(advice) => advice.shards.max(1),
            Err(rejected) => return rejected,
        };
        let gateway = &Gateway { discord, intake, arrivals, shards, connected: AtomicU32::new(0), next_identify };
        let shard = |number| Shard { gateway, number, session: None, sequence: None, resumes: 0, connected: false };
        let (end, ..) = select_all((0..shards).map(|number| Box::pin(shard(number).run()))).await;
        if let End::Rejected(rejected) = end {
            return rejected;
        }
    }
}

async fn advice(discord: &Discord) -> Result<BotGateway, Rejected> {
    patiently("find Discord's gateway", || discord.api.get(Route::GatewayBot)).await.map_err(|error| error.rejection())
}

/// How long to wait so that the day's identifies last until they are renewed.
fn ration(limit: &SessionStartLimit) -> Duration {
    let spare = limit.remaining.saturating_sub(1).max(1);
    Duration::from_millis(if limit.remaining < LOW_BUDGET { limit.reset_after / spare } else { 0 })
}

impl Shard<'_> {
    async fn run(mut self) -> End {
        let mut backoff = Backoff::default();
        loop {
            let Err(end) = self.connect().await;
            self.set_connected(false);
            match end {
                End::Dropped(why) => backoff.wait_out("stay connected to Discord", &why).await,
                end => return end,
            }
        }
    }

    async fn connect(&mut self) -> Result<Infallible, End> {
        let Gateway { discord, shards, next_identify, .. } = self.gateway;
        let token = discord.options.token.expose_secret();
        self.resumes += 1;
        if let Some(session) = self.session.as_ref().filter(|_| self.resumes <= MOST_RESUMES) {
            let resume = json!({ "token": token, "session_id": session.session_id, "seq": self.sequence });
            let socket = open(&session.resume_gateway_url).await?;
            return self.converse(socket, packet(Opcode::Resume, resume)).await;
        }

        self.session = None;
        self.sequence = None;
        let mut turn = next_identify.lock().await;
        if *turn > Instant::now() {
            sleep_until(*turn).await;
        }
        let BotGateway { url, session_start_limit: limit, .. } = advice(discord).await.map_err(End::Rejected)?;
        let pause = ration(&limit);
        if !pause.is_zero() {
            tracing::warn!(left = limit.remaining, ?pause, "few of today's Discord logins are left; waiting");
            sleep(pause).await;
        }
        let socket = open(&url).await?;
        *turn = Instant::now() + BETWEEN_IDENTIFIES;
        drop(turn);
        let properties = json!({ "os": std::env::consts::OS, "browser": "baton", "device": "baton" });
        let identify = json!({ "token": token, "intents": INTENTS.bits(), "shard": [self.number, shards], "properties": properties });
        self.converse(socket, packet(Opcode::Identify, identify)).await
    }

    /// Leaves by dropping the socket: a clean close would end the session.
    async fn converse(&mut self, mut socket: Socket, greeting: String) -> Result<Infallible, End> {
        #[derive(Deserialize)]
        struct Hello {
            heartbeat_interval: u32,
        }
        // Until Discord's hello, this is the time-out for it.
        let mut interval = ANSWER_WITHIN;
        let mut next_beat = Instant::now() + ANSWER_WITHIN;
        let mut answered = false;
        loop {
            let frame = tokio::select! {
                frame = socket.next() => frame,
                () = sleep_until(next_beat) => {
                    if !std::mem::take(&mut answered) {
                        return Err(dropped("Discord stopped answering"));
                    }
                    next_beat = Instant::now() + interval;
                    socket.say(packet(Opcode::Heartbeat, json!(self.sequence))).await?;
                    continue;
                }
            };
            let text = match frame {
                Frame::Text(text) => text,
                Frame::Pulse => continue,
                Frame::Closed(code) => return Err(self.closed(code)),
            };
            let Ok(heard) = serde_json::from_str::<Packet>(&text) else { continue };
            match heard.op {
                Opcode::Hello => {
                    let hello: Hello = heard.body().ok_or_else(|| dropped("Discord's hello cannot be read"))?;
                    interval = Duration::from_millis(hello.heartbeat_interval.into());
                    next_beat = Instant::now() + interval.mul_f64(fastrand::f64());
                    answered = true;
                    socket.say(greeting.clone()).await?;
                }
                Opcode::Heartbeat => socket.say(packet(Opcode::Heartbeat, json!(self.sequence))).await?,
                Opcode::HeartbeatAck => answered = true,
                Opcode::Reconnect => return Err(dropped("Discord asked for a new connection")),
                Opcode::InvalidSession => {
                    self.session.take_if(|_| heard.body() != Some(true));
                    return Err(dropped("Discord ended the session"));
                }
                Opcode::Dispatch => self.dispatch(&heard).await,
                _ => {}
            }
        }
    }

    async fn dispatch(&mut self, packet: &Packet<'_>) {
        let arrival = match packet.t {
            Some("READY") => {
                self.session = packet.body();
                self.set_connected(true);
                Some(Arrival::Gap)
            }
            Some("RESUMED") => {
                self.set_connected(true);
                None
            }
            Some("MESSAGE_CREATE") => {
                packet.body().filter(Message::may_be_for_us).map(Event::Message).map(Arrival::Event)
            }
            Some("MESSAGE_UPDATE") => {
                packet.body().filter(Message::is_a_persons).map(Event::Change).map(Arrival::Event)
            }
            Some("INTERACTION_CREATE") => packet.body().map(Event::Interaction).map(Arrival::Event),
            _ => None,
        };
        if let Some(arrival) = arrival {
            // The receiving end lives as long as the gateway does.
            self.gateway.arrivals.send(arrival).await.ok();
        }
        self.sequence = packet.s.or(self.sequence);
    }

    fn closed(&mut self, code: Option<u16>) -> End {
        const INVALID_VERSION: u16 = 4012;
        match code {
            Some(close_codes::AUTHENTICATION_FAILED) => End::Rejected(bad_token()),
            Some(close_codes::DISALLOWED_GATEWAY_INTENTS) => End::Rejected(no_message_content()),
            Some(close_codes::SHARDING_REQUIRED) => End::MoreShardsNeeded,
            Some(code @ (close_codes::INVALID_SHARD | INVALID_VERSION | close_codes::INVALID_GATEWAY_INTENTS)) => {
                End::Rejected(rejected(format!("Discord refused the connection with code {code}"), "Upgrade Baton."))
            }
            _ => {
                let is_over = matches!(code, Some(close_codes::INVALID_SEQUENCE | close_codes::SESSION_TIMEOUT));
                self.session.take_if(|_| is_over);
                dropped(&code.map_or("the socket closed".into(), |code| format!("the socket closed with code {code}")))
            }
        }
    }

    fn set_connected(&mut self, connected: bool) {
        let Gateway { connected: count, shards, intake, .. } = self.gateway;
        if connected {
            self.resumes = 0;
        }
        if std::mem::replace(&mut self.connected, connected) != connected {
            if connected {
                count.fetch_add(1, Relaxed)
            } else {
                count.fetch_sub(1, Relaxed)
            };
            intake.set_connected(count.load(Relaxed) == *shards);
        }
    }
}

impl Packet<'_> {
    fn body<T: DeserializeOwned>(&self) -> Option<T> {
        let read = serde_json::from_str(self.d?.get());
        // serde's own message may quote what a person wrote.
        read.inspect_err(|_| tracing::warn!(kind = self.t, "skipped a packet that cannot be read")).ok()
    }
}

impl From<SendError> for End {
    fn from(why: SendError) -> Self {
        End::Dropped(why)
    }
}

fn dropped(why: &str) -> End {
    End::Dropped(SendError::Failed(why.to_owned()))
}

async fn open(url: &str) -> Result<Socket, SendError> {
    Socket::open(&format!("{}/?v={GATEWAY_VERSION}&encoding=json", url.trim_end_matches('/'))).await
}

fn packet(op: Opcode, body: Value) -> String {
    json!({ "op": op, "d": body }).to_string()
}
