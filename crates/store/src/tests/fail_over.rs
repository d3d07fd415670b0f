//! A primary is replaced under load. No confirmed write may be lost or doubled: with `WAIT` if it is killed, and
//! without if the fail-over is planned.

use std::cell::Cell;

use baton_bot_core::ports::store::Committed;
use futures::future::join_all;

use super::*;
use crate::Topology;

const ACTORS: usize = 12;
const TURNS: usize = 25;
const REPLICATION: &str = "repl-diskless-sync-delay 0\nrepl-ping-replica-period 1";

fn address(server: &RedisServer) -> String {
    format!("127.0.0.1:{}", server.port())
}

async fn in_step(replica: &RedisServer) {
    until("a replica to catch up", async || replica.ask("INFO replication").contains("master_link_status:up")).await;
}

/// Each actor moves its inputs into its journal, turn by turn. `disaster` strikes a third of the way through.
async fn survive(p: &Pair, disaster: impl Future<Output = ()>) {
    let store = &p.store;
    let turns = &Cell::new(0);
    let inputs = &Vec::from_iter((0..TURNS).map(|turn| turn.to_string()));
    let work = async |actor: ActorId| {
        let replica = &ReplicaId::new("a");
        let queues = &[queue()];
        for input in inputs {
            patiently(async || store.append(&actor, &key(input), input).await).await;
            let claim = Claim::new(&actor, replica, TOKEN, LONG, queues);
            let Claimed::Held(held) = patiently(async || store.claim(&claim).await).await else { panic!("refused") };
            let consumed = held.inbox.last().expect("the confirmed input").number;
            let events = &Vec::from_iter(held.inbox.into_iter().map(|entry| entry.input));
            let commit = Commit { consumed, events, hold: Hold::Release, ..blank(&actor) };
            assert_eq!(patiently(async || store.commit(&commit).await).await, Committed::Released);
            turns.set(turns.get() + 1);
        }
    };
    let strike = async {
        while turns.get() < ACTORS * TURNS / 3 {
            tokio::task::yield_now().await;
        }
        disaster.await;
    };
    tokio::join!(strike, join_all((0..ACTORS).map(|number| work(actor(number)))));
    for number in 0..ACTORS {
        assert_eq!(&patiently(async || p.other.journal(&actor(number), 0, usize::MAX).await).await, inputs);
    }
    conformance::only_other_processes_are_notified(p).await;
}

#[tokio::test]
async fn sentinel_replaces_a_killed_primary() {
    let mut primary = RedisServer::with_config(REPLICATION, &[]);
    let follow = format!("{REPLICATION}\nreplicaof 127.0.0.1 {}", primary.port());
    let replicas = [(); 2].map(|()| RedisServer::with_config(&follow, &[]));
    join_all(replicas.iter().map(in_step)).await;
    let watch = format!(
        "sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 2000\n\
         sentinel failover-timeout main 5000\nrequirepass watch",
        primary.port()
    );
    let mut gone = RedisServer::with_config("", &[]);
    let sentinel = RedisServer::with_config(&watch, &["--sentinel"]);
    let known =
        async || sentinel.ask("AUTH watch\r\nSENTINEL REPLICAS main").matches("master-link-status\r\n$2\r\nok").count();
    until("the sentinel to know the replicas", async || known().await == 2).await;
    gone.kill();

    let topology = Topology::Sentinel { master: "main".into(), password: Some("watch".into()) };
    let options =
        RedisOptions { topology, more_nodes: vec![address(&sentinel)], wait_for_replicas: 1, ..gone.options() };
    survive(&Pair::open(on(options), ()).await, async { primary.kill() }).await;
    assert!(replicas.iter().any(|replica| replica.ask("ROLE").contains("master")));
}

/// The sentinel that leads the fail-over is not one that the config names.
#[tokio::test]
async fn a_planned_fail_over_loses_no_write() {
    let primary = RedisServer::with_config(REPLICATION, &[]);
    let replica = RedisServer::with_config(&format!("{REPLICATION}\nreplicaof 127.0.0.1 {}", primary.port()), &[]);
    in_step(&replica).await;
    let watch = format!("sentinel monitor main 127.0.0.1 {} 2", primary.port());
    let [named, leader] = [(); 2].map(|()| RedisServer::with_config(&watch, &["--sentinel"]));
    let topology = Topology::Sentinel { master: "main".into(), password: None };
    let p = Pair::open(on(RedisOptions { topology, ..named.options() }), ()).await;
    let followers = || leader.ask("CLIENT LIST TYPE pubsub").matches(" sub=3 ").count();
    until("both processes to find the leader", async || followers() == 2).await;
    until("the leader to know the replica", async || leader.ask("SENTINEL REPLICAS main").contains("$2\r\nok")).await;

    let has_ended = Cell::new(false);
    let write = async {
        let mut confirmed = Vec::new();
        while !has_ended.get() {
            let input = confirmed.len().to_string();
            patiently(async || p.store.append(&actor(1), &key(&input), &input).await).await;
            confirmed.push(input);
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        confirmed
    };
    let fail_over = async {
        until("the fail-over to begin", async || leader.ask("SENTINEL FAILOVER main").starts_with("+OK")).await;
        until("the old primary to step down", async || primary.ask("ROLE").contains("slave")).await;
        has_ended.set(true);
    };
    let (confirmed, ()) = tokio::join!(write, fail_over);
    let stored = open(&on(replica.options())).await.unwrap().dump(&actor(1)).await.unwrap().inbox;
    assert!(stored == confirmed, "{} of {} confirmed writes are stored", stored.len(), confirmed.len());
    conformance::only_other_processes_are_notified(&p).await;
}

/// Three primaries, then two replicas of the first and one of each other, so that `WAIT` is met after a fail-over.
async fn cluster() -> Vec<RedisServer> {
    let config = format!(
        "{REPLICATION}\ncluster-enabled yes\ncluster-port {{spare}}\ncluster-node-timeout 3000\ncluster-allow-replica-migration no"
    );
    let nodes = Vec::from_iter((0..7).map(|_| RedisServer::with_config(&config, &[])));
    let last_line = |answer: String| answer.lines().last().unwrap().to_owned();
    for (epoch, (node, slots)) in (1..).zip(nodes.iter().zip(["0 5000", "5001 11000", "11001 16383"])) {
        assert_eq!(node.ask(&format!("CLUSTER ADDSLOTSRANGE {slots}")), "+OK");
        node.ask(&format!("CLUSTER SET-CONFIG-EPOCH {epoch}"));
    }
    for node in &nodes[1..] {
        let bus = last_line(node.ask("CONFIG GET cluster-port"));
        assert_eq!(nodes[0].ask(&format!("CLUSTER MEET 127.0.0.1 {} {bus}", node.port())), "+OK");
    }
    for (replica, primary) in nodes[3..].iter().zip([0, 0, 1, 2]) {
        let replicate = format!("CLUSTER REPLICATE {}", last_line(nodes[primary].ask("CLUSTER MYID")));
        until("the nodes to meet", async || replica.ask(&replicate) == "+OK").await;
    }
    join_all(nodes[3..].iter().map(in_step)).await;
    let agrees = |node: &RedisServer| {
        node.ask("CLUSTER INFO").contains("cluster_state:ok") && node.ask("CLUSTER NODES").matches("slave").count() == 4
    };
    until("the cluster to agree", async || nodes.iter().all(agrees)).await;
    nodes
}

#[tokio::test]
async fn a_cluster_keeps_the_contract_and_replaces_a_killed_primary() {
    let mut nodes = cluster().await;
    let more_nodes = nodes[1..3].iter().map(address).collect();
    let options = RedisOptions { topology: Topology::Cluster, more_nodes, ..nodes[0].options() };
    conformance::all(async |prefix| {
        Pair::open(on(RedisOptions { prefix: prefix.into(), ..options.clone() }), ()).await
    })
    .await;

    let p = Pair::open(on(RedisOptions { wait_for_replicas: 1, ..options }), ()).await;
    assert!(p.store.risks().await.unwrap().is_empty(), "every primary has a replica");
    survive(&p, async { nodes[0].kill() }).await;
    assert!(nodes[3..5].iter().any(|replica| replica.ask("ROLE").contains("master")));
}
