//! Joins a program's standard streams to a Unix socket of Baton's. No port is opened, so no secret need guard one.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

/// Followed by the socket's path.
pub const FLAG: &str = "--internal-bridge";

pub fn main(path: &str) -> io::Result<()> {
    let socket = UnixStream::connect(path)?;
    let outgoing = socket.try_clone()?;
    std::thread::spawn(move || {
        drop(pass_on(io::stdin(), &outgoing));
        outgoing.shutdown(Shutdown::Both)
    });
    pass_on(&socket, io::stdout())
}

/// `io::copy` would splice, which holds a pipe's lock while it waits for more.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = [0; 8192];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            length => to.write_all(&buffer[..length])?,
        }
    }
}
