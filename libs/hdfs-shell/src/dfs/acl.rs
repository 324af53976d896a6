//! `-getfacl` and `-setfacl`.

use howdah_hdfs_client::{AclChange, AclEntry, AclKind};

use crate::failure::{Failure, Outcome};
use crate::operand::Entry;
use crate::shell::Shell;
use crate::syntax::{Syntax, require_one_path};
use crate::walk::silence;

/// All of an entry's ACL, with the parts that the permission bits stand for.
pub(super) fn full_acl(entry: &Entry) -> Outcome<Vec<AclEntry>> {
    let extra = match entry.status.has_acl {
        true => entry.hdfs("ACLs")?.acl_status(entry.path())?.entries,
        false => Vec::new(),
    };
    Ok(AclEntry::with_permission_bits(extra, entry.status.permission))
}

pub(super) fn getfacl(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(0, &["R"]).parse(args)?;
    require_one_path(&options.operands, "")?;
    shell.walk_at_once(&options.operands, options.has("R"), full_acl, |shell, entry, acl| {
        let (out, status) = (&mut shell.console.out, &entry.status);
        writeln!(
            out,
            "# file: {}\n# owner: {}\n# group: {}",
            entry.text, status.owner, status.group
        )?;
        if status.permission & 0o1000 != 0 {
            writeln!(out, "# flags: --{}", if status.permission & 1 != 0 { 't' } else { 'T' })?;
        }
        for item in &acl {
            let masked = item.name.is_some() || item.kind == AclKind::Group;
            let mask =
                acl.iter().find(|m| m.kind == AclKind::Mask && m.is_default == item.is_default);
            match item.access.zip(mask.and_then(|mask| mask.access)) {
                Some((access, mask)) if masked && access & mask != access => {
                    writeln!(out, "{item}\t#effective:{}", access & mask)?;
                }
                _ => writeln!(out, "{item}")?,
            }
        }
        writeln!(out)
    })
}

pub(super) fn setfacl(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(0, &["b", "k", "R", "m", "x", "-set"]).parse(args)?;
    let actions: Vec<_> = options.flags.iter().copied().filter(|flag| *flag != "R").collect();
    let (entries, paths) = match (&actions[..], &options.operands[..]) {
        ([_, _, ..], _) => {
            return Err(Failure::usage("Specified flags contains both remove and modify flags"));
        }
        ([] | ["b" | "k"], paths) => (Vec::new(), paths),
        (_, []) => return Err(Failure::usage("Missing arguments: <acl_spec> <path>")),
        (_, [_]) => return Err(Failure::usage("Missing either <acl_spec> or <path>")),
        (_, [spec, paths @ ..]) => match AclEntry::parse_list(spec, !options.has("x"))? {
            entries if entries.is_empty() => {
                return Err(Failure::usage("Missing <acl_spec> entry"));
            }
            entries => (entries, paths),
        },
    };
    require_one_path(paths, "")?;
    let [action] = actions[..] else {
        return Err(Failure::usage("Expected one of -b, -k, -m, -x or --set options"));
    };
    let edit = |entry: &Entry| {
        // On the way down a tree, default entries are meant for its directories.
        let fits = |item: &&AclEntry| !item.is_default || entry.status.is_dir || !options.has("R");
        let entries: Vec<_> = entries.iter().filter(fits).cloned().collect();
        let change = match action {
            "b" => AclChange::RemoveAll,
            "k" => AclChange::RemoveDefault,
            _ if entries.is_empty() => return Ok(()),
            "m" => AclChange::Modify(&entries),
            "x" => AclChange::Remove(&entries),
            _ => AclChange::Set(&entries),
        };
        Ok(entry.hdfs("ACLs")?.change_acl(entry.path(), change)?)
    };
    shell.walk_at_once(paths, options.has("R"), edit, silence)
}
