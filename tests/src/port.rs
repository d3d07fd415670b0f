//! A port for a server that binds by itself.

use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpSocket;

/// Bound without listening. Until it is dropped, no other test is given the port, connections to it are refused, and a
/// server that sets `SO_REUSEADDR`, as those of Tokio, Node and Go do, can listen there and restart.
pub struct ReservedPort(TcpSocket);

impl ReservedPort {
    pub fn any() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        // The BSDs share a port only between a wildcard and a single address.
        socket.bind((Ipv4Addr::UNSPECIFIED, 0).into()).unwrap();
        ReservedPort(socket)
    }

    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    /// On loopback.
    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.number()).into()
    }
}
