//! The trash emptier: dates what users have thrown away, and deletes it when it is old enough.

use std::convert::Infallible;
use std::time::Duration;

use howdah_hdfs_client::trash::{CURRENT, ROOT, checkpoint_age, checkpoint_name};
use howdah_namespace::{FileStatus, Operation};
use howdah_platform::clock::now_millis;
use jiff::Zoned;

use crate::journal::NotLeader;
use crate::node::NameNode;

pub(super) async fn keep_emptying(node: &NameNode) -> Infallible {
    let Some(trash) = node.settings.trash else { return std::future::pending().await };
    let every = (trash.checkpoint_every.as_millis() as u64).max(1000);
    loop {
        // At whole multiples of the interval, so that restarts do not put it off for ever.
        tokio::time::sleep(Duration::from_millis(every - now_millis() % every)).await;
        if node.condition().safe_mode.is_none() {
            let _ = empty(node, trash.keep).await;
        }
    }
}

async fn empty(node: &NameNode, keep: Duration) -> Result<(), NotLeader> {
    let now = Zoned::now();
    let homes = &node.settings.home_prefix;
    for home in list(node, homes) {
        let trash = format!("{homes}/{}/{ROOT}", home.name);
        let names: Vec<String> = list(node, &trash).into_iter().map(|entry| entry.name).collect();
        for operation in plan(&trash, &names, keep, &now) {
            if let Err(refusal) = node.operate(operation).await? {
                tracing::warn!(%refusal, "cannot empty a user's trash");
            }
        }
    }
    Ok(())
}

fn list(node: &NameNode, path: &str) -> Vec<FileStatus> {
    let superuser = node.superuser();
    let listing = node.state.read().namespace.listing(&superuser, path, b"", usize::MAX, false);
    let entries = listing.ok().flatten().map(|listing| listing.entries).unwrap_or_default();
    entries.into_iter().filter(|entry| entry.is_directory).collect()
}

fn plan(trash: &str, names: &[String], keep: Duration, now: &Zoned) -> Vec<Operation> {
    let is_old = |name: &&String| checkpoint_age(name, now).is_some_and(|age| age > keep);
    let delete = |name| Operation::Delete { path: format!("{trash}/{name}"), recursive: true };
    let mut operations: Vec<_> = names.iter().filter(is_old).map(delete).collect();
    let stamp = checkpoint_name(now);
    if names.iter().any(|name| name == CURRENT) && !names.contains(&stamp) {
        let (source, destination) = (format!("{trash}/{CURRENT}"), format!("{trash}/{stamp}"));
        operations.push(Operation::Rename2 {
            source,
            destination,
            overwrite: false,
            to_trash: false,
        });
    }
    operations
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_checkpoints_go_and_the_current_one_is_dated_and_other_names_stay() {
        let now = jiff::civil::datetime(2026, 3, 4, 12, 0, 0, 0)
            .to_zoned(jiff::tz::TimeZone::UTC)
            .unwrap();
        let names = [
            "260304105959",
            "260304105959-1",
            "2603041059",
            "260304110001",
            "Current",
            "keep-me",
            "123",
        ];
        let delete = |name| Operation::Delete { path: format!("/t/{name}"), recursive: true };
        let (source, destination) = ("/t/Current".to_owned(), "/t/260304120000".to_owned());
        assert_eq!(
            plan("/t", &names.map(String::from), Duration::from_hours(1), &now),
            [
                delete(names[0]),
                delete(names[1]),
                delete(names[2]),
                Operation::Rename2 { source, destination, overwrite: false, to_trash: false }
            ]
        );
    }
}
