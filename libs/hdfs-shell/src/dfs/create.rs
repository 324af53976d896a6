//! `-mkdir`, `-touch` and `-touchz`.

use howdah_hdfs_client::CreateOptions;
use howdah_platform::clock::now_millis;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::failure::{EXISTS, Failure, NO_SUCH_FILE, Outcome};
use crate::operand::Operand;
use crate::shell::Shell;
use crate::syntax::{Syntax, take_option};
use crate::walk::silence;

pub(super) fn mkdir(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(1, &["p"]).parse(args)?;
    let operands = shell.expand(&options.operands)?;
    let make = |operand: &Operand| {
        if operand.status.is_some() {
            let entry = operand.clone().existing()?;
            entry.require_dir()?;
            return if options.has("p") { Ok(()) } else { Err(Failure::at(entry.text, EXISTS)) };
        }
        match operand.path.parent() {
            Some(parent) if !options.has("p") && !operand.fs.exists(&parent)? => {
                Err(Failure::at(parent, NO_SUCH_FILE))
            }
            _ => Ok(operand.fs.mkdirs(&operand.path)?),
        }
    };
    shell.each_operand(&operands, make, silence)
}

pub(super) fn touchz(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(1, &[]).parse(args)?;
    let operands = shell.expand(&options.operands)?;
    let make = |operand: &Operand| {
        match &operand.status {
            None => operand.require_parent()?,
            Some(status) if status.is_dir => operand.clone().existing()?.require_file()?,
            Some(status) if status.len > 0 => {
                return Err(Failure::at(&operand.text, "Not a zero-length file"));
            }
            Some(_) => {}
        }
        Ok(operand.fs.write(&operand.path, &CreateOptions::overwrite(), &[])?)
    };
    shell.each_operand(&operands, make, silence)
}

pub(super) fn touch(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let mut args = args.to_vec();
    let timestamp = take_option(&mut args, "-t")?;
    let options = Syntax::new(1, &["a", "m", "c"]).parse(&args)?;
    let time = timestamp.map_or_else(|| Ok(now_millis()), parse_timestamp)?;
    let modified = (options.has("m") || !options.has("a")).then_some(time);
    let accessed = (options.has("a") || !options.has("m")).then_some(time);
    let operands = shell.expand(&options.operands)?;
    let make = |operand: &Operand| {
        if operand.status.is_none() && !operand.fs.exists(&operand.path)? {
            operand.require_parent()?;
            if options.has("c") {
                return Ok(());
            }
            operand.fs.write(&operand.path, &CreateOptions::default(), &[])?;
            if timestamp.is_none() {
                return Ok(());
            }
        }
        Ok(operand.fs.set_times(&operand.path, modified, accessed)?)
    };
    shell.each_operand(&operands, make, silence)
}

fn parse_timestamp(text: &str) -> Outcome<u64> {
    let time =
        DateTime::strptime("%Y%m%d:%H%M%S", text).and_then(|t| t.to_zoned(TimeZone::system()));
    time.ok().and_then(|time| time.timestamp().as_millisecond().try_into().ok()).ok_or_else(|| {
        Failure::usage(format!(
            "Unable to parse the specified timestamp {text}. The expected format is yyyyMMdd:HHmmss"
        ))
    })
}
