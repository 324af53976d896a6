//! Keys that jobs read.

use crate::{Dirs, Millis, Size};

keys! {
    /// The number of reduce tasks.
    REDUCES: u32 = "mapreduce.job.reduces", "1";
    /// The number of map tasks, for a program that generates its input.
    MAPS: u32 = "mapreduce.job.maps";
    /// The job's name, in place of its pipeline's.
    JOB_NAME: String = "mapreduce.job.name";

    /// The most MiB of a task's memory that sorting and merging may take.
    SORT_MB: u32 = "mapreduce.task.io.sort.mb";
    /// Whether map output is compressed, with LZ4.
    COMPRESS_MAP_OUTPUT: bool = "mapreduce.map.output.compress", "false";
    /// How many tasks run at once in standalone mode, in place of one for each core.
    LOCAL_TASKS: usize = "mapreduce.local.map.tasks.maximum";
    /// Where standalone mode keeps map output, in place of the system's temporary directory.
    LOCAL_DIR: Dirs = "mapreduce.cluster.local.dir";

    /// How often a map task may fail before its job does.
    MAP_MAX_ATTEMPTS: u32 = "mapreduce.map.maxattempts", "4";
    /// How often a reduce task may fail before its job does.
    REDUCE_MAX_ATTEMPTS: u32 = "mapreduce.reduce.maxattempts", "4";
    /// Whether a slow map gets a second attempt on another worker.
    MAP_SPECULATIVE: bool = "mapreduce.map.speculative", "true";
    /// Whether a slow reduce gets a second attempt on another worker.
    REDUCE_SPECULATIVE: bool = "mapreduce.reduce.speculative", "true";
    /// How long an attempt may show no sign of life. Zero is for ever.
    TASK_TIMEOUT: Millis = "mapreduce.task.timeout", "600000";

    /// The input format, by the name of Hadoop's class.
    INPUT_FORMAT: String = "mapreduce.job.inputformat.class", "TextInputFormat";
    /// Whether directories inside an input directory are read.
    INPUT_RECURSIVE: bool = "mapreduce.input.fileinputformat.input.dir.recursive", "false";
    /// Whether they are otherwise skipped, rather than refused.
    INPUT_IGNORE_SUBDIRS: bool = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", "false";
    /// The least size of a split.
    SPLIT_MIN_SIZE: Size = "mapreduce.input.fileinputformat.split.minsize", "0";
    /// The greatest size of a split.
    SPLIT_MAX_SIZE: Size = "mapreduce.input.fileinputformat.split.maxsize";
    /// What ends a text record, in place of LF, CR and CRLF.
    RECORD_DELIMITER: String = "textinputformat.record.delimiter";
    /// The byte between a key and its value in key-value text, in place of a tab.
    KEY_VALUE_SEPARATOR: String = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";
    /// How many lines `NLineInputFormat` gives each map.
    LINES_PER_MAP: u64 = "mapreduce.input.lineinputformat.linespermap", "1";

    /// The output format, by the name of Hadoop's class.
    OUTPUT_FORMAT: String = "mapreduce.job.outputformat.class", "TextOutputFormat";
    /// What text output puts between a key and its value, in place of a tab.
    OUTPUT_SEPARATOR: String = "mapreduce.output.textoutputformat.separator";
    /// Whether the output is compressed.
    COMPRESS_OUTPUT: bool = "mapreduce.output.fileoutputformat.compress", "false";
    /// With which codec, by Hadoop's class or a short name such as `gzip`.
    OUTPUT_CODEC: String = "mapreduce.output.fileoutputformat.compress.codec", "deflate";
    /// Whether the output gets a `_SUCCESS` file.
    MARK_SUCCESS: bool = "mapreduce.fileoutputcommitter.marksuccessfuljobs", "true";
    /// Whether part files without records are left out.
    LAZY_OUTPUT: bool = "howdah.output.lazy", "false";

    /// Streaming: what follows the key on a mapper's input line, in place of a tab.
    STREAM_MAP_INPUT_SEPARATOR: String = "stream.map.input.field.separator";
    /// Streaming: what separates the fields of a mapper's output line, in place of a tab.
    STREAM_MAP_OUTPUT_SEPARATOR: String = "stream.map.output.field.separator";
    /// Streaming: how many of those fields are the key.
    STREAM_MAP_KEY_FIELDS: usize = "stream.num.map.output.key.fields", "1";
    /// Streaming: what follows the key on a reducer's input line, in place of a tab.
    STREAM_REDUCE_INPUT_SEPARATOR: String = "stream.reduce.input.field.separator";
    /// Streaming: what separates the fields of a reducer's output line, in place of a tab.
    STREAM_REDUCE_OUTPUT_SEPARATOR: String = "stream.reduce.output.field.separator";
    /// Streaming: how many of those fields are the key.
    STREAM_REDUCE_KEY_FIELDS: usize = "stream.num.reduce.output.key.fields", "1";
    /// Streaming: whether a mapper is given values alone. By default it is for plain text.
    STREAM_IGNORE_KEY: bool = "stream.map.input.ignoreKey";
    /// Streaming: whether a command that exits with a status other than zero fails its task.
    STREAM_EXIT_IS_FAILURE: bool = "stream.non.zero.exit.is.failure", "true";
    /// Streaming: how lines of standard error that set counters or the status begin.
    STREAM_REPORTER_PREFIX: String = "stream.stderr.reporter.prefix", "reporter:";
    /// Streaming: the class that orders keys.
    KEY_COMPARATOR: String = "mapreduce.job.output.key.comparator.class";
    /// The fields by which `KeyFieldBasedComparator` orders keys, as in `-k2,2nr`.
    KEY_COMPARATOR_OPTIONS: String = "mapreduce.partition.keycomparator.options";
    /// The fields by which `KeyFieldBasedPartitioner` chooses a reducer.
    KEY_PARTITIONER_OPTIONS: String = "mapreduce.partition.keypartitioner.options";
    /// An older way to say that the first so many fields choose the reducer.
    KEY_PARTITIONER_FIELDS: usize = "num.key.fields.for.partition";
    /// What separates the fields of a key for those two, in place of a tab.
    KEY_FIELD_SEPARATOR: String = "mapreduce.map.output.key.field.separator";

    /// How many keys `terasort` reads to choose its partitions.
    TERASORT_SAMPLE: usize = "mapreduce.terasort.partitions.sample", "100000";
    /// How many replicas `terasort`'s output has.
    TERASORT_REPLICATION: u16 = "mapreduce.terasort.output.replication", "1";
}
