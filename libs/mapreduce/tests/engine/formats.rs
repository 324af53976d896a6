//! Every record is read exactly once, wherever the splits fall.

use std::fs;
use std::io::Write;

use howdah_mapreduce::{
    Configuration, Counter, Emitter, InputFormat, Pipeline, Program, Record, Result, Text, keys,
};

use crate::workspace::Workspace;

/// Writes `offset<TAB>value`, in order of offset.
fn by_offset(_: &Configuration) -> Result<Pipeline> {
    Ok(Pipeline::map(|record: Record, out: &mut Emitter<i64, Text>| {
        out.emit(record.offset as i64, record.value)
    })
    .sorted())
}

fn by_key(_: &Configuration) -> Result<Pipeline> {
    Ok(Pipeline::map(|record: Record, out: &mut Emitter<Text, Text>| {
        out.emit(record.key, record.value)
    })
    .sorted())
}

fn assert_at_every_split_size(workspace: &mut Workspace, input: &[u8], expected: &str) {
    workspace.write("in", input);
    for size in 1..=input.len() {
        workspace.conf.set(keys::SPLIT_MAX_SIZE, size);
        assert_eq!(workspace.run(by_offset, "in"), expected, "splits of {size}");
    }
}

#[test]
fn lines_end_in_lf_cr_crlf_or_nothing_and_keep_bytes_that_are_not_utf8() {
    let expected = "0\ta\n6\t\n7\tb\u{ff}\n10\t\n12\tcc\n15\td\n";
    assert_at_every_split_size(
        &mut Workspace::new(),
        b"\xef\xbb\xbfa\r\n\nb\xff\r\r\ncc\nd",
        expected,
    );
}

#[test]
fn a_delimiter_may_be_long_or_overlap_itself() {
    let mut workspace = Workspace::new();
    workspace.conf.set(keys::RECORD_DELIMITER, "<|>");
    assert_at_every_split_size(&mut workspace, b"<|>a<|<|><|>b\n", "0\t\n3\ta<|\n9\t\n12\tb\n\n");
    workspace.conf.set(keys::RECORD_DELIMITER, "--");
    assert_at_every_split_size(&mut workspace, b"a-----b--", "0\ta\n3\t\n5\t-b\n");
}

/// A bzip2 file with a block for every few bytes.
fn in_tiny_blocks(text: &[u8], each: usize) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    for piece in text.chunks(each) {
        encoder.write_all(piece).unwrap();
        encoder.flush().unwrap();
    }
    encoder.finish().unwrap()
}

#[test]
fn a_split_bzip2_file_gives_each_line_once_wherever_its_blocks_end() {
    let in_order = |_: &_| {
        Ok(Pipeline::map(|line: Record, out: &mut Emitter<(), Text>| out.emit((), line.value))
            .sorted())
    };
    let cases: [(_, &[u8], _); 2] = [
        ("", b"\xef\xbb\xbfa\r\n\nb\r\r\nlonger\nd", "a\n\nb\n\nlonger\nd\n"),
        ("<|>", b"<|>a<|<|><|>b<|>", "\na<|\n\nb\n"),
    ];
    let mut workspace = Workspace::new();
    for (delimiter, text, expected) in cases {
        workspace.conf.set(keys::RECORD_DELIMITER, delimiter);
        for (block, split) in [(1, 3), (1, 70), (2, 20), (3, 50), (5, 30)] {
            workspace.write("in.bz2", in_tiny_blocks(text, block));
            workspace.conf.set(keys::SPLIT_MAX_SIZE, split);
            assert_eq!(workspace.run(in_order, "in.bz2"), expected, "{block}, {split}");
        }
    }
}

#[test]
fn a_bzip2_file_is_shared_among_tasks_and_a_damaged_block_fails_the_job() {
    let mut workspace = Workspace::new();
    let mut file = in_tiny_blocks("line\n".repeat(12).as_bytes(), 5);
    workspace.write("in.bz2", &file);
    workspace.conf.set(keys::SPLIT_MAX_SIZE, file.len() / 3).set(keys::REDUCES, 0);
    assert_eq!(workspace.run(by_key, "in.bz2"), "\tline\n".repeat(12));
    assert_eq!(workspace.total(Counter::TOTAL_LAUNCHED_MAPS), 3);
    let middle = file.len() / 2;
    file[middle..middle + 8].fill(0x55);
    workspace.write("in.bz2", &file);
    assert!(workspace.failure(by_key, "in.bz2").contains("/in.bz2 is truncated or damaged"));
}

#[test]
fn n_lines_go_to_each_task() {
    let mut workspace = Workspace::new();
    workspace.conf.set(keys::INPUT_FORMAT, "NLineInputFormat");
    workspace.write("in", "\na\r\nb\nc");
    for (lines, tasks) in [(1, 4), (3, 2)] {
        workspace.conf.set(keys::LINES_PER_MAP, lines);
        assert_eq!(workspace.run(by_offset, "in"), "0\t\n1\ta\n4\tb\n6\tc\n");
        assert_eq!(workspace.total(Counter::TOTAL_LAUNCHED_MAPS), tasks);
    }
}

#[test]
fn fixed_records_survive_any_split_and_a_partial_one_is_an_error() {
    let program = Program::new("test", "", by_key).with_main("", |driver, args| {
        let job =
            driver.job("test").input_as(&args[0], InputFormat::FixedLength { key: 1, value: 2 });
        driver.run(job.output(&args[1])).map(drop)
    });
    let mut workspace = Workspace::new();
    workspace.write("in", "c33a11b22");
    for size in 1..=9 {
        workspace.conf.set(keys::SPLIT_MAX_SIZE, size);
        workspace.run_program(program.clone(), &["in", &format!("out{size}")]).unwrap();
        assert_eq!(
            fs::read(workspace.path(&format!("out{size}/part-r-00000"))).unwrap(),
            b"a\t11\nb\t22\nc\t33\n"
        );
    }
    workspace.write("in", "c33a1");
    assert!(
        workspace
            .run_program(program, &["in", "out"])
            .unwrap_err()
            .to_string()
            .contains("/in is truncated")
    );
}

#[test]
fn what_a_job_writes_another_reads_in_each_format_and_codec() {
    let text: String =
        (0..12_000).map(|n| format!("{n:05}\t{}\n", "value ".repeat(n % 40))).collect();
    let mut workspace = Workspace::new();
    workspace.write("in", &text);
    let formats = [
        ("TextOutputFormat", "KeyValueTextInputFormat"),
        ("SequenceFileOutputFormat", "SequenceFileInputFormat"),
    ];
    for (output, input) in formats {
        for codec in ["", "snappy", "lz4", "zstd"] {
            workspace.conf = Configuration::new()
                .with(keys::INPUT_FORMAT, "KeyValueTextInputFormat")
                .with(keys::OUTPUT_FORMAT, output)
                .with(keys::COMPRESS_OUTPUT, !codec.is_empty())
                .with(keys::OUTPUT_CODEC, codec);
            let name = format!("{output}-{codec}");
            workspace.run_into(by_key, "in", &name).unwrap();
            workspace.conf = Configuration::new()
                .with(keys::INPUT_FORMAT, input)
                .with(keys::SPLIT_MAX_SIZE, 30_001);
            assert!(workspace.run(by_key, &name) == text, "{name}");
        }
    }
}

#[test]
fn a_truncated_gzip_file_fails_the_job_by_name() {
    let mut workspace = Workspace::new();
    workspace.write("in", "line\n".repeat(1000));
    workspace
        .conf
        .set(keys::COMPRESS_OUTPUT, true)
        .set(keys::OUTPUT_CODEC, "org.apache.hadoop.io.compress.GzipCodec");
    workspace.run_into(by_offset, "in", "packed").unwrap();
    let whole = fs::read(workspace.path("packed/part-r-00000.gz")).unwrap();
    workspace.write("cut.gz", &whole[..whole.len() - 1]);
    assert!(workspace.failure(by_offset, "cut.gz").contains("/cut.gz is truncated"));
}

#[test]
fn hidden_files_are_skipped_and_directories_need_the_recursive_setting() {
    let mut workspace = Workspace::new();
    for name in ["in/a.txt", "in/b.log", "in/_SUCCESS", "in/.a.crc", "in/sub/c.txt", "in/_logs/d"] {
        workspace.write(name, &name[3..]);
    }
    workspace.write("in/empty.gz", "");
    assert!(workspace.failure(by_offset, "in").contains("input.dir.recursive=true"));
    assert_eq!(workspace.run(by_offset, "in/*"), "0\ta.txt\n0\tb.log\n0\tsub/c.txt\n");
    assert_eq!(workspace.run(by_offset, "in/{b.*,sub}"), "0\tb.log\n0\tsub/c.txt\n");
    workspace.conf.set(keys::INPUT_RECURSIVE, true);
    assert_eq!(workspace.run(by_offset, "in"), "0\ta.txt\n0\tb.log\n0\tsub/c.txt\n");
    assert_eq!(workspace.total(Counter::TOTAL_LAUNCHED_MAPS), 1);
}

#[test]
fn an_empty_directory_gives_empty_parts() {
    let mut workspace = Workspace::new();
    workspace.write("in/_SUCCESS", "");
    workspace.conf.set(keys::REDUCES, 2);
    workspace.run_into(by_offset, "in", "out").unwrap();
    assert_eq!(workspace.names("out"), ["_SUCCESS", "part-r-00000", "part-r-00001"]);
}

#[test]
fn a_line_too_long_for_the_tasks_memory_is_named() {
    let mut workspace = Workspace::new();
    workspace.write("in", "x".repeat(600_000));
    workspace.conf.set("mapreduce.map.memory.mb", 1);
    assert!(
        workspace.failure(by_offset, "in").contains("/in: the line at offset 0 is longer than")
    );
}

#[test]
fn a_tree_is_read_in_the_order_of_a_walk_and_a_cycle_of_links_is_an_error() {
    let mut workspace = Workspace::new();
    let mut names: Vec<_> =
        (0..600).map(|n| format!("in/{:03}{}", n / 2, ["/a/b", "/c"][n % 2])).collect();
    names.push("in/z".into());
    names.iter().for_each(|name| workspace.write(name, name));
    workspace.conf.set(keys::INPUT_RECURSIVE, true);
    let lines = |_: &_| {
        let line = |line: Record, out: &mut Emitter<(), Text>| out.emit((), line.value);
        Ok(Pipeline::map(line).sorted())
    };
    assert!(workspace.run(lines, "in").lines().eq(&names));
    for link in ["loop/a/up", "loop/b/up"] {
        fs::create_dir_all(workspace.path(link).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("..", workspace.path(link)).unwrap();
    }
    assert!(workspace.failure(lines, "loop").contains("symbolic links"));
}
