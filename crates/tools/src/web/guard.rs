//! Keeps fetches on the public internet. A name is checked as it is resolved for the connection itself, so it cannot
//! answer one way for the check and another for the fetch.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::Failure;

#[derive(Clone)]
pub struct Guard {
    allowed: Arc<[String]>,
}

impl Guard {
    pub fn new(allow_hosts: &[String]) -> Self {
        Guard { allowed: allow_hosts.iter().map(|host| host.trim_matches(['[', ']']).to_lowercase()).collect() }
    }

    pub fn admits(&self, url: &Url) -> bool {
        self.admit(url).is_ok()
    }

    /// Checks what needs no resolver: the scheme, and an address that is written out.
    pub(crate) fn admit(&self, url: &Url) -> Result<(), Failure> {
        match url.host().filter(|_| matches!(url.scheme(), "http" | "https")) {
            None => Err(Failure("only http and https URLs can be fetched. For a file, use read_file".into())),
            Some(Host::Domain(_)) => Ok(()),
            Some(Host::Ipv4(address)) => self.check(&address.to_string(), address.into()),
            Some(Host::Ipv6(address)) => self.check(&address.to_string(), address.into()),
        }
    }

    fn check(&self, host: &str, address: IpAddr) -> Result<(), Failure> {
        let allowed = self.allowed.iter().any(|allowed| allowed == host) || is_public(address);
        if allowed {
            Ok(())
        } else {
            Err(Failure(format!("{host} is not a public address, and only those may be fetched")))
        }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let addresses: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            addresses.iter().try_for_each(|address| guard.check(name.as_str(), address.ip()))?;
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", multicast and above, carrier NAT, protocol assignments, benchmarks, and Azure's host.
    let reserved = matches!(
        address.octets(),
        [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [168, 63, 129, 16]
    );
    !(reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let inner = |high: u16, low: u16| is_public_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // NAT64 and 6to4 carry an IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => inner(high, low),
        // Protocol assignments, such as Teredo, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_are_admitted() {
        let admits = |host: &str| Guard::new(&[]).admit(&format!("http://{host}/").parse().unwrap()).is_ok();
        let private = "0.0.0.0 127.0.0.1 2130706433 0x7f.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 \
                       224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] [fe80::1] [fd00::1] \
                       [ff02::1] [64:ff9b::a00:1] [2002:7f00:1::] [2001::1]";
        for host in private.split(' ') {
            assert!(!admits(host), "{host}");
        }
        for host in ["1.2.3.4", "172.32.0.1", "100.128.0.1", "[2a00::1]", "[::ffff:1.2.3.4]", "[64:ff9b::102:304]"] {
            assert!(admits(host), "{host}");
        }
    }
}
