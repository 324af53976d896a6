use howdah_namespace::{QuotaChange, Usage};

use super::*;

#[test]
fn a_name_quota_stops_creating_and_moving_in_but_not_moving_within() {
    let mut fs = Session::new();
    fs.put("/q/sub/f", &[]);
    fs.put("/outside", &[]);
    fs.ok(Operation::SetQuota {
        path: "/q".into(),
        names: QuotaChange::Set(3),
        space: QuotaChange::Keep,
    });
    assert_eq!(
        fs.refused(mkdirs("/q/d", 0o755), ErrorKind::NameQuotaExceeded),
        "The NameSpace quota (directories and files) of directory /q is exceeded: quota=3 file count=4"
    );
    fs.refused(rename("/outside", "/q/sub"), ErrorKind::NameQuotaExceeded);
    assert_eq!(fs.ok(rename("/q/sub/f", "/q")), Outcome::Flag(true));
}

#[test]
fn a_space_quota_counts_replicas_and_an_open_block_as_full() {
    let mut fs = Session::new();
    fs.ok(mkdirs("/q", 0o755));
    fs.ok(Operation::SetQuota {
        path: "/q".into(),
        names: QuotaChange::Keep,
        space: QuotaChange::Set(3 * MIB),
    });
    fs.put("/q/f", &[MIB * 3 / 4]);
    let file = fs.open("/q/g");
    assert_eq!(
        fs.refused(add_block(&file, None), ErrorKind::SpaceQuotaExceeded),
        "The DiskSpace quota of /q is exceeded: quota = 3145728 B = 3 MB but diskspace consumed = 3670016 B = 3.50 MB"
    );
    fs.refused(
        Operation::SetReplication { path: "/q/f".into(), replication: 5 },
        ErrorKind::SpaceQuotaExceeded,
    );
    let usage = fs.namespace.content_summary(&fs.caller, "/q").unwrap().usage;
    assert_eq!(usage, Usage { files: 2, directories: 1, length: MIB * 3 / 4, space: MIB * 3 / 2 });
}
