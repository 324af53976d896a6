//! `howdah dfsadmin`.

mod report;

use std::time::Duration;

use howdah_config::{Size, Value};
use howdah_hdfs_client::{Hdfs, Path, Quota, SafeModeAction};

use crate::failure::{Failure, Outcome};
use crate::manual::{Command, Manual};
use crate::shell::{MISUSE, Shell};
use crate::syntax::Syntax;

const SAFE_MODE_POLL: Duration = Duration::from_millis(200);

pub(crate) const MANUAL: Manual = Manual {
    prefix: "Usage: hdfs dfsadmin [generic options]",
    commands: COMMANDS,
    old_names: &[],
    dashed_complaints: false,
    failure_status: MISUSE,
};

const COMMANDS: &[Command] = &[
    Command {
        name: "report",
        arguments: "[-live] [-dead] [-decommissioning] [-enteringmaintenance] [-inmaintenance]",
        help: "Show capacity, blocks in trouble and DataNodes, all of them or those in these states.",
        run: report::report,
    },
    Command {
        name: "safemode",
        arguments: "<enter | leave | get | wait | forceExit>",
        help: "In safe mode the NameNode refuses changes. wait returns once it is off.",
        run: safe_mode,
    },
    Command {
        name: "saveNamespace",
        arguments: "[-beforeShutdown]",
        help: "Write a checkpoint now, so that the next start has no log to replay.",
        run: save_namespace,
    },
    Command {
        name: "setQuota",
        arguments: "<quota> <dirname>...<dirname>",
        help: "Limit the files and directories in each tree, its top included.",
        run: |shell, args| set_quota(shell, args, Quota::Names),
    },
    Command {
        name: "clrQuota",
        arguments: "<dirname>...<dirname>",
        help: "Undo -setQuota.",
        run: |shell, args| {
            apply_quota(shell, &Syntax::new(1, &[]).parse(args)?.operands, Quota::Names(None))
        },
    },
    Command {
        name: "setSpaceQuota",
        arguments: "<quota> <dirname>...<dirname>",
        help: "Limit the bytes in each tree, counting every replica, as in 500m or 2t.",
        run: |shell, args| set_quota(shell, args, Quota::Space),
    },
    Command {
        name: "clrSpaceQuota",
        arguments: "<dirname>...<dirname>",
        help: "Undo -setSpaceQuota.",
        run: |shell, args| {
            apply_quota(shell, &Syntax::new(1, &[]).parse(args)?.operands, Quota::Space(None))
        },
    },
    Command {
        name: "allowSnapshot",
        arguments: "<snapshotDir>",
        help: "Let snapshots be taken of a directory.",
        run: |shell, args| change_snapshots(shell, args, "Allowing", Hdfs::allow_snapshot),
    },
    Command {
        name: "disallowSnapshot",
        arguments: "<snapshotDir>",
        help: "Undo -allowSnapshot, once the directory has no snapshots.",
        run: |shell, args| change_snapshots(shell, args, "Disallowing", Hdfs::disallow_snapshot),
    },
    Command {
        name: "printTopology",
        arguments: "",
        help: "Show the DataNodes by rack. In Howdah a rack is a machine.",
        run: report::print_topology,
    },
    Command {
        name: "help",
        arguments: "[cmd]",
        help: "Describe this command, or all of them.",
        run: |shell, names| MANUAL.print_help(shell, names),
    },
];

/// Prints a line for each NameNode's answer, with its address after `joint` if there are several.
fn print_answers(
    shell: &mut Shell<'_>,
    answers: Vec<(String, howdah_hdfs_client::Result<bool>)>,
    joint: &str,
    [yes, no]: [&str; 2],
) -> Outcome {
    let several = answers.len() > 1;
    shell.each(answers, |shell, (address, answer)| {
        let line = if answer.map_err(Failure::Path)? { yes } else { no };
        let place = if several { format!(" {joint} {address}") } else { String::new() };
        writeln!(shell.console.out, "{line}{place}")
    })
}

fn safe_mode(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let word = Syntax::new(1, &[]).at_most(1).parse(args)?.operands[0].to_lowercase();
    let action = match word.as_str() {
        "get" | "wait" => SafeModeAction::Get,
        "enter" => SafeModeAction::Enter,
        "leave" => SafeModeAction::Leave,
        "forceexit" => SafeModeAction::ForceExit,
        _ => return Err(Failure::usage(format!("{word} is not an action"))),
    };
    let hdfs = shell.hdfs(&Path::root())?;
    loop {
        let answers = hdfs.set_safe_mode(action);
        if word != "wait" || answers.iter().all(|(_, answer)| *answer != Ok(true)) {
            return print_answers(shell, answers, "in", ["Safe mode is ON", "Safe mode is OFF"]);
        }
        std::thread::sleep(SAFE_MODE_POLL);
    }
}

fn save_namespace(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    Syntax::new(0, &["beforeShutdown"]).at_most(0).parse(args)?;
    let answers = shell.hdfs(&Path::root())?.save_namespace();
    print_answers(
        shell,
        answers,
        "for",
        ["Save namespace successful", "No extra checkpoint has been made"],
    )
}

fn set_quota(shell: &mut Shell<'_>, args: &[&str], quota: fn(Option<u64>) -> Quota) -> Outcome {
    let operands = Syntax::new(2, &[]).parse(args)?.operands;
    if operands.contains(&"-storageType") {
        return Err(Failure::usage("Howdah has no storage types, so it has no quotas on them"));
    }
    let limit = Size::parse(operands[0].trim()).filter(|&limit| i64::try_from(limit).is_ok());
    match quota(limit) {
        Quota::Names(None | Some(0)) | Quota::Space(None) => {
            Err(Failure::usage(format!("\"{}\" is not a valid value for a quota.", operands[0])))
        }
        quota => apply_quota(shell, &operands[1..], quota),
    }
}

fn apply_quota(shell: &mut Shell<'_>, patterns: &[&str], quota: Quota) -> Outcome {
    let directories = shell.expand(patterns)?;
    shell.each(directories, |shell, directory| {
        Ok(shell.hdfs(&directory.path)?.set_quota(&directory.path, quota)?)
    })
}

fn change_snapshots(
    shell: &mut Shell<'_>,
    args: &[&str],
    verb: &str,
    change: fn(&Hdfs, &Path) -> howdah_hdfs_client::Result<()>,
) -> Outcome {
    let text = Syntax::new(1, &[]).at_most(1).parse(args)?.operands[0];
    let directory = Path::new(text)?;
    change(&shell.hdfs(&directory)?, &directory)?;
    writeln!(shell.console.out, "{verb} snapshot on {text} succeeded")
}
