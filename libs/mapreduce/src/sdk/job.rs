//! A job's data: what it reads, where it writes, and its configuration.

use std::ops::Range;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;

use crate::{InputFormat, OutputFormat, Path};

/// One run of a pipeline. Make it with [`Driver::job`](crate::Driver::job).
#[derive(Debug, Clone)]
#[must_use]
pub struct Job {
    pub(crate) pipeline: String,
    pub(crate) conf: Configuration,
    pub(crate) inputs: Vec<Input>,
    pub(crate) generated: Vec<Range<u64>>,
    pub(crate) output: Option<String>,
    pub(crate) output_format: Option<OutputFormat>,
    pub(crate) plain_part_names: bool,
    pub(crate) replication: Option<u16>,
}

#[derive(Debug, Clone)]
pub(crate) struct Input {
    pub pattern: String,
    pub format: Option<InputFormat>,
    pub mapper: usize,
}

impl Job {
    pub(crate) fn new(pipeline: &str, conf: Configuration) -> Self {
        let (inputs, generated, output, output_format, replication) = Default::default();
        Self {
            pipeline: pipeline.into(),
            conf,
            inputs,
            generated,
            output,
            output_format,
            plain_part_names: false,
            replication,
        }
    }

    /// Adds files, directories or globs, separated by commas, in the configured format: text by default.
    pub fn input(self, paths: &str) -> Self {
        self.add(0, paths, None)
    }

    /// Adds input in the given format.
    pub fn input_as(self, paths: &str, format: InputFormat) -> Self {
        self.add(0, paths, Some(format))
    }

    /// Adds exactly this file or directory, whatever characters its name has.
    pub fn input_at(self, path: &Path, format: InputFormat) -> Self {
        let escape = |c| "\\*?[]{},".contains(c).then_some('\\').into_iter().chain([c]);
        let escaped: String = path.path().chars().flat_map(escape).collect();
        self.input_as(&path.with_path(&escaped).to_string(), format)
    }

    /// Adds input for the pipeline's mapper with this number.
    pub fn input_for(self, mapper: usize, paths: &str, format: InputFormat) -> Self {
        self.add(mapper, paths, Some(format))
    }

    fn add(mut self, mapper: usize, paths: &str, format: Option<InputFormat>) -> Self {
        self.inputs.extend(split_paths(paths).into_iter().map(|pattern| Input {
            pattern,
            format,
            mapper,
        }));
        self
    }

    /// Adds a map task with no file for each range. See [`InputFormat::Generated`].
    pub fn generate(mut self, ranges: impl IntoIterator<Item = Range<u64>>) -> Self {
        self.generated.extend(ranges);
        self
    }

    /// Sets the output directory, which must not exist. Its format is the configured one: text by default.
    pub fn output(mut self, path: &str) -> Self {
        self.output = Some(path.into());
        self
    }

    /// Sets the output directory and its format.
    pub fn output_as(mut self, path: &str, format: OutputFormat) -> Self {
        self.output_format = Some(format);
        self.output(path)
    }

    /// Sets the number of reduce tasks. With none, each map writes its own part file.
    pub fn reducers(self, count: u32) -> Self {
        self.set(keys::REDUCES, count)
    }

    /// Sets how many replicas the output's blocks have, in place of `dfs.replication`.
    pub fn replication(mut self, replicas: u16) -> Self {
        self.replication = Some(replicas);
        self
    }

    /// Names the output files `part-00000`, as Hadoop's old API does.
    pub fn plain_part_names(mut self) -> Self {
        self.plain_part_names = true;
        self
    }

    /// The job's configuration.
    pub fn conf(&self) -> &Configuration {
        &self.conf
    }

    /// Sets a property of this job alone.
    pub fn set(mut self, name: impl AsRef<str>, value: impl ToString) -> Self {
        self.conf.set(name, value);
        self
    }
}

/// Splits at commas, except inside a glob's braces or after a backslash.
pub(crate) fn split_paths(paths: &str) -> Vec<String> {
    let (mut depth, mut escaped) = (0_usize, false);
    let is_separator = |c: char| {
        let is_plain = !std::mem::replace(&mut escaped, false);
        match c {
            '\\' if is_plain => escaped = true,
            '{' if is_plain => depth += 1,
            '}' if is_plain => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && is_plain && depth == 0
    };
    paths.split(is_separator).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn commas_separate_paths_unless_a_glob_owns_them() {
        assert_eq!(super::split_paths(r"a,b{c,d},e\,f"), ["a", "b{c,d}", r"e\,f"]);
    }
}
