//! Host names and ports on one machine.

use std::collections::BTreeMap;
use std::net::UdpSocket;
use std::ops::Range;

use howdah_resources::render::{Host, Network};

const LOOPBACK: &str = "127.0.0.1";
/// Below the ports that systems give to outgoing connections, one of which could otherwise take a
/// chosen port before its daemon listens.
const SPARE_PORTS: Range<u16> = 20_000..32_000;

/// Gives out each port once.
#[derive(Default)]
pub(crate) struct Loopback {
    /// The UDP port of the same number is held, so that two clusters that start together do not
    /// choose alike.
    taken: BTreeMap<u16, Option<UdpSocket>>,
}

impl Loopback {
    fn reserve(&mut self, port: u16) -> bool {
        if self.taken.contains_key(&port) {
            return false;
        }
        let is_free = |_: &UdpSocket| howdah_platform::net::listen_blocking(LOOPBACK, port).is_ok();
        let claim = UdpSocket::bind((LOOPBACK, port)).ok().filter(is_free);
        claim.map(|claim| self.taken.insert(port, Some(claim))).is_some()
    }
}

impl Network for Loopback {
    fn host(&self, _hostname: &str) -> Host {
        Host { name: LOOPBACK.into(), aliases: vec!["localhost".into()] }
    }

    /// A port that a manifest sets goes to the first daemon that asks, even if it is in use: that
    /// daemon then says so. The role's other instances get free ones.
    fn port(&mut self, set: Option<u16>, default: u16) -> u16 {
        if let Some(port) = set.filter(|port| !self.taken.contains_key(port)) {
            self.taken.insert(port, UdpSocket::bind((LOOPBACK, port)).ok());
            return port;
        }
        let spare =
            std::iter::repeat_with(|| rand::random_range(SPARE_PORTS)).take(SPARE_PORTS.len());
        std::iter::once(default).chain(spare).find(|port| self.reserve(*port)).unwrap_or(default)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unset_port_moves_when_it_is_taken_and_a_set_one_does_not() {
        let listener = std::net::TcpListener::bind((LOOPBACK, 0)).unwrap();
        let busy = listener.local_addr().unwrap().port();
        let (mut first, mut second) = (Loopback::default(), Loopback::default());
        let moved = first.port(None, busy);
        assert_ne!(moved, busy);
        assert_ne!(second.port(None, moved), moved);
        assert_eq!(first.port(Some(busy), 1), busy);
        assert_ne!(first.port(Some(busy), busy), busy);
    }
}
