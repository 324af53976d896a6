//! Counts words.

use howdah_mapreduce::{Emitter, Pipeline, Program, Record, Result, Text, words};

pub(crate) fn program() -> Program {
    Program::new("wordcount", "Counts the words in the input files", |_| {
        Ok(Pipeline::map(split).fold(|a, b| a + b))
    })
}

fn split(line: Record, out: &mut Emitter<Text, i64>) -> Result<()> {
    for word in words(line.value) {
        out.emit(word, 1)?;
    }
    Ok(())
}
