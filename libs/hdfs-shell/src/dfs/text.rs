//! `-text`.

use std::io::{self, Read};

use howdah_hdfs_client::{Error, FileReader};
use howdah_mapreduce::read_as_text;

use super::display::print;
use super::transfer::open;
use crate::avro;
use crate::failure::Outcome;
use crate::shell::Shell;
use crate::syntax::Syntax;

pub(super) fn text(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(1, &["ignoreCrc"]).parse(args)?;
    shell.each_entry(&options.operands, |shell, entry| {
        entry.require_file()?;
        let decoded = decode(entry.path().name(), open(entry, !options.has("ignoreCrc"))?);
        print(shell, entry, decoded.map_err(|e| Error::io(&entry.text, e))?).map(drop)
    })
}

fn decode(name: &str, mut file: Box<dyn FileReader>) -> io::Result<Box<dyn Read>> {
    if file.fill_buf()?.starts_with(avro::MAGIC) {
        Ok(Box::new(avro::JsonLines::new(file)?))
    } else {
        read_as_text(name, file)
    }
}
