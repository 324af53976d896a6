//! The names in a user's trash, on which the shell and the NameNode's emptier must agree.

use std::time::Duration;

use jiff::Zoned;
use jiff::civil::DateTime;

/// The trash, in the user's home.
pub const ROOT: &str = ".Trash";
/// What has been thrown away since the last checkpoint.
pub const CURRENT: &str = "Current";

const CHECKPOINT_FORMAT: &str = "%y%m%d%H%M%S";

/// The name of a checkpoint, which is in local time.
pub fn checkpoint_name(time: &Zoned) -> String {
    time.strftime(CHECKPOINT_FORMAT).to_string()
}

/// How long ago a checkpoint was taken, if the name is one's. Clients that take two in a second add
/// `-1`, and old ones leave out the seconds.
pub fn checkpoint_age(name: &str, now: &Zoned) -> Option<Duration> {
    let digits = name.split('-').next().filter(|digits| matches!(digits.len(), 10 | 12))?;
    let taken = DateTime::strptime(CHECKPOINT_FORMAT, format!("{digits:0<12}")).ok()?;
    let taken = taken.to_zoned(now.time_zone().clone()).ok()?;
    Some(now.duration_since(&taken).try_into().unwrap_or_default())
}
