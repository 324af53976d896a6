//! Counts the words of each length.

use std::process::ExitCode;

use howdah_mapreduce::{
    Configuration, Emitter, Pipeline, Program, Record, Registry, Result, words,
};

fn lengths(line: Record, out: &mut Emitter<i64, i64>) -> Result<()> {
    words(line.value).try_for_each(|word| out.emit(word.len() as i64, 1))
}

fn pipeline(_: &Configuration) -> Result<Pipeline> {
    Ok(Pipeline::map(lengths).fold(|a, b| a + b))
}

fn main() -> ExitCode {
    let program = Program::new("word-lengths", "Counts the words of each length", pipeline);
    howdah_mapreduce_yarn::main(Registry::new([program]))
}

#[test]
fn words_are_counted_by_length() -> Result<()> {
    let conf = Configuration::new();
    assert_eq!(pipeline(&conf)?.run_in_memory(&["to be or not"], &conf)?.text(), "2\t3\n3\t1\n");
    Ok(())
}
