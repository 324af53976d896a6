//! Counting and collecting pieces of text.

use howdah_mapreduce::{
    Configuration, Emitter, Pipeline, Record, Result, Text, Values, tokens, words,
};

/// The property `wordcount.delimiters` has the ASCII characters at which to split, in place of whitespace.
pub fn count(conf: &Configuration) -> Result<Pipeline> {
    let delimiters = conf.text("wordcount.delimiters").unwrap_or(" \t\x0c".into());
    let split = move |line: Record, out: &mut Emitter<Text, i64>| {
        tokens(line.value, delimiters.as_bytes()).try_for_each(|word| out.emit(word, 1))
    };
    Ok(Pipeline::map(split).fold(|a, b| a + b))
}

pub fn visits(_: &Configuration) -> Result<Pipeline> {
    let visitor = |line: Record, out: &mut Emitter<Text, i64>| {
        words(line.value).take(1).try_for_each(|name| out.emit(name, 1))
    };
    Ok(Pipeline::map(visitor).fold(|a, b| a + b))
}

/// Each line ends in a tab, because the classic program's values are empty text.
pub fn deduplicate(_: &Configuration) -> Result<Pipeline> {
    fn line(line: Record, out: &mut Emitter<Text, Text>) -> Result<()> {
        if line.value.trim_ascii().is_empty() { Ok(()) } else { out.emit(line.value, b"") }
    }
    fn once(line: &[u8], _: &mut Values<Text, Text>, out: &mut Emitter<Text, Text>) -> Result<()> {
        out.emit(line, b"")
    }
    Ok(Pipeline::map(line).combine(once).reduce(once))
}
