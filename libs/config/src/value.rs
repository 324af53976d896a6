//! How the text of a property becomes a typed value.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// A way to read a property's text.
pub trait Value {
    /// What reading gives.
    type Output;
    /// Completes the sentence "must be ...".
    const EXPECTED: &'static str;
    /// Reads text that has no whitespace around it.
    fn parse(text: &str) -> Option<Self::Output>;
}

macro_rules! from_str {
    ($expected:literal: $($kind:ty),+) => {$(
        impl Value for $kind {
            type Output = Self;
            const EXPECTED: &'static str = $expected;
            fn parse(text: &str) -> Option<Self> {
                text.parse().ok()
            }
        }
    )+};
}

from_str!("text": String, PathBuf);
from_str!("a whole number, zero or more": u32, u64, usize);
from_str!("a whole number from 0 to 65535": u16);
from_str!("a whole number": i32, i64);
from_str!("a number": f64);

impl Value for bool {
    type Output = Self;
    const EXPECTED: &'static str = "true or false";
    fn parse(text: &str) -> Option<Self> {
        text.to_ascii_lowercase().parse().ok()
    }
}

/// Splits `128m` into 128 and a lower-case `m`.
fn number_and_unit(text: &str) -> Option<(u64, String)> {
    let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    Some((number.parse().ok()?, unit.trim_start().to_ascii_lowercase()))
}

/// A count of bytes, with an optional binary suffix such as `128m`.
#[derive(Debug)]
pub enum Size {}

impl Value for Size {
    type Output = u64;
    const EXPECTED: &'static str = "a size in bytes, such as 134217728 or 128m";
    fn parse(text: &str) -> Option<u64> {
        let (number, unit) = number_and_unit(text)?;
        let prefix = unit.strip_suffix('b').unwrap_or(&unit);
        let prefix = prefix.strip_suffix('i').filter(|rest| !rest.is_empty()).unwrap_or(prefix);
        let power = ["", "k", "m", "g", "t", "p", "e"].iter().position(|known| *known == prefix)?;
        number.checked_mul(1 << (10 * power))
    }
}

fn duration(text: &str, default_unit: &str) -> Option<Duration> {
    let (number, unit) = number_and_unit(text)?;
    let seconds = |each: u64| number.checked_mul(each).map(Duration::from_secs);
    match if unit.is_empty() { default_unit } else { &unit } {
        "ns" => Some(Duration::from_nanos(number)),
        "us" => Some(Duration::from_micros(number)),
        "ms" => Some(Duration::from_millis(number)),
        "s" => seconds(1),
        "m" => seconds(60),
        "h" => seconds(3600),
        "d" => seconds(86_400),
        _ => None,
    }
}

macro_rules! time_unit {
    ($name:ident, $suffix:literal, $unit:literal) => {
        #[doc = concat!("A time with a suffix such as `30s`, or else in ", $unit, ".")]
        #[derive(Debug)]
        pub enum $name {}

        impl Value for $name {
            type Output = Duration;
            const EXPECTED: &'static str =
                concat!("a whole number of ", $unit, ", or a time such as 500ms, 30s, 5m or 2h");
            fn parse(text: &str) -> Option<Duration> {
                duration(text, $suffix)
            }
        }
    };
}

time_unit!(Millis, "ms", "milliseconds");
time_unit!(Seconds, "s", "seconds");
time_unit!(Minutes, "m", "minutes");

/// Items separated by commas.
#[derive(Debug)]
pub enum List {}

impl Value for List {
    type Output = Vec<String>;
    const EXPECTED: &'static str = "a list separated by commas";
    fn parse(text: &str) -> Option<Vec<String>> {
        let items = text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty());
        Some(items.map(String::from).collect())
    }
}

/// One or more local directories, each perhaps written as `[DISK]file:///path`.
#[derive(Debug)]
pub enum Dirs {}

impl Value for Dirs {
    type Output = Vec<PathBuf>;
    const EXPECTED: &'static str = "one or more local directories, separated by commas";
    fn parse(text: &str) -> Option<Vec<PathBuf>> {
        let dirs = List::parse(text).filter(|dirs| !dirs.is_empty())?;
        dirs.iter()
            .map(|dir| {
                let dir = dir.strip_prefix("[DISK]").unwrap_or(dir);
                let dir = dir.strip_prefix("file://").or(dir.strip_prefix("file:")).unwrap_or(dir);
                (!dir.contains("://")).then(|| PathBuf::from(dir))
            })
            .collect()
    }
}

/// A host name or IP address, and a port.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address {
    /// The host, without brackets even when it is an IPv6 address.
    pub host: String,
    /// The port.
    pub port: u16,
}

impl Address {
    /// The address of `port` on `host`.
    pub fn new(host: impl Into<String>, port: u16) -> Self {
        Self { host: host.into(), port }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl Value for Address {
    type Output = Self;
    const EXPECTED: &'static str = "an address of the form host:port";
    fn parse(text: &str) -> Option<Self> {
        let (host, port) = text.rsplit_once(':')?;
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let port = port.parse().ok()?;
        (!host.is_empty() && !host.contains('/')).then(|| Self::new(host, port))
    }
}

/// How a daemon learns who is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authentication {
    /// Every caller must show a valid token.
    Token,
    /// Callers are who they say they are.
    Simple,
}

impl Value for Authentication {
    type Output = Self;
    const EXPECTED: &'static str = "token or simple";
    fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "token" => Some(Self::Token),
            "simple" => Some(Self::Simple),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_suffixes() {
        for text in ["134217728", "128m", "128M", "128MB", "128Mi", "128 MiB", "131072k"] {
            assert_eq!(Size::parse(text), Some(128 << 20), "{text}");
        }
        for text in ["", "m", "-1", "1.5g", "12x", "1i", "99999e"] {
            assert_eq!(Size::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_time_without_a_suffix_is_in_the_unit_of_its_key() {
        assert_eq!(Minutes::parse("2"), Some(Duration::from_secs(120)));
        assert_eq!(Millis::parse("2"), Some(Duration::from_millis(2)));
        assert_eq!(Millis::parse("2H"), Some(Duration::from_secs(7200)));
        assert_eq!(Seconds::parse("2 weeks"), None);
    }

    #[test]
    fn directories_may_be_file_uris() {
        let dirs = Dirs::parse("[DISK]file:///a, file:/b,\n /c");
        assert_eq!(dirs, Some(["/a", "/b", "/c"].map(PathBuf::from).to_vec()));
        assert_eq!(Dirs::parse("hdfs://host/a"), None);
    }

    #[test]
    fn addresses_print_as_they_are_read() {
        for text in ["master:9000", "[::1]:8020"] {
            assert_eq!(Address::parse(text).unwrap().to_string(), text);
        }
        assert_eq!(Address::parse("hdfs://master:9000"), None);
    }
}
