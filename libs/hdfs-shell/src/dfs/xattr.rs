//! `-getfattr` and `-setfattr`.

use howdah_hdfs_client::{XAttr, XAttrEncoding, XAttrMode};

use crate::failure::{Failure, Outcome};
use crate::shell::Shell;
use crate::syntax::{require_one_path, take_flag, take_option};

pub(super) const FEATURE: &str = "extended attributes";

pub(super) fn getfattr(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let mut args = args.to_vec();
    let name = take_option(&mut args, "-n")?;
    let encoding = take_option(&mut args, "-e")?.map_or(Ok(XAttrEncoding::Text), str::parse)?;
    let recursive = take_flag(&mut args, "-R");
    let names = match (take_flag(&mut args, "-d"), name) {
        (true, _) => Vec::new(),
        (false, Some(name)) => vec![name],
        (false, None) => return Err(Failure::usage("Must specify '-n name' or '-d' option.")),
    };
    require_one_path(&args, ".")?;
    shell.walk(&args, recursive, |shell, entry| {
        let out = &mut shell.console.out;
        writeln!(out, "# file: {}", entry.text)?;
        for XAttr { name, value } in entry.hdfs(FEATURE)?.xattrs(entry.path(), &names)? {
            match value.is_empty() {
                true => writeln!(out, "{name}")?,
                false => writeln!(out, "{name}={}", encoding.encode(&value))?,
            }
        }
        Ok(())
    })
}

pub(super) fn setfattr(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let mut args = args.to_vec();
    let set = take_option(&mut args, "-n")?;
    let value = XAttrEncoding::decode(take_option(&mut args, "-v")?.unwrap_or_default())?;
    let name = match (set, take_option(&mut args, "-x")?) {
        (Some(name), None) | (None, Some(name)) => name,
        (None, None) => return Err(Failure::usage("Must specify '-n name' or '-x name' option.")),
        _ => return Err(Failure::usage("Can not specify both '-n name' and '-x name' option.")),
    };
    require_one_path(&args, ".")?;
    shell.each_entry(&args, |_, entry| {
        let hdfs = entry.hdfs(FEATURE)?;
        Ok(match set {
            Some(_) => hdfs.set_xattr(entry.path(), name, &value, XAttrMode::Either),
            None => hdfs.remove_xattr(entry.path(), name),
        }?)
    })
}
