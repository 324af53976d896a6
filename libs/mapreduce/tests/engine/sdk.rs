//! The programming model.

use std::fs;
use std::os::unix::fs::MetadataExt;

use howdah_mapreduce::{
    Configuration, Context, Descending, Emitter, InputFormat, Invocation, Mapper, OutputFormat,
    Pipeline, Program, Record, Result, SIDE_FILES, Text, Values, keys, parse, words,
};

use crate::workspace::Workspace;

fn split(line: Record, out: &mut Emitter<Text, i64>) -> Result<()> {
    words(line.value).try_for_each(|word| out.emit(word, 1))
}

#[test]
fn groups_follow_the_first_part_and_unread_values_are_skipped() {
    type Key = (String, Descending<i64>);
    let map = |line: Record, out: &mut Emitter<Key, ()>| out.emit(parse::<Key>(line.value)?, ());
    fn top_two(
        _: (&str, i64),
        values: &mut Values<Key, ()>,
        out: &mut Emitter<String, i64>,
    ) -> Result<()> {
        for _ in 0..2 {
            values.next_pair()?.map_or(Ok(()), |((name, score), ())| out.emit(name, score))?;
        }
        Ok(())
    }
    let input = "ab\t1\na\t-5\na\t10\na\0\t3\na\t9\n";
    let output = Pipeline::map(map)
        .group_by_first()
        .reduce(top_two)
        .run_in_memory(&[input], &Configuration::new());
    assert_eq!(output.unwrap().text(), "a\t10\na\t9\na\0\t3\nab\t1\n");
}

#[test]
fn named_outputs_and_counters_are_seen_in_memory() {
    fn sift(word: &[u8], ones: &mut Values<Text, i64>, out: &mut Emitter<Text, i64>) -> Result<()> {
        let count = ones.fold(0, |total, one| total + one)?;
        if count > 1 {
            return out.emit(word, count);
        }
        out.context().count("Words", "Rare", 1);
        out.context().emit_named::<Text, ()>("rare", word, ())
    }
    let output = Pipeline::map(split)
        .reduce(sift)
        .run_in_memory(&["a b a c"], &Configuration::new())
        .unwrap();
    assert_eq!(
        Vec::from_iter(output.files),
        [("part-r-00000".into(), "a\t2\n".into()), ("rare-r-00000".into(), "b\nc\n".into())]
    );
    assert_eq!(output.counters.get("Words", "Rare"), 2);
}

#[test]
fn a_partitioner_out_of_range_is_an_error() {
    let pipeline = Pipeline::map(split).partition_by(|_, reducers| reducers).sorted();
    let error =
        pipeline.run_in_memory(&["a"], &Configuration::new().with(keys::REDUCES, 2)).unwrap_err();
    assert_eq!(error.to_string(), "The partitioner chose reducer 2, of only 2");
}

#[test]
fn each_split_gets_a_fresh_mapper_with_side_files_and_map_only_parts_go_from_the_largest_down() {
    #[derive(Clone, Default)]
    struct CountLines(String, i64);

    impl Mapper<String, i64> for CountLines {
        fn setup(&mut self, context: &Context) -> Result<()> {
            self.0 = fs::read_to_string(context.side_files()?.join("label"))?
                + context.split().unwrap().path.name();
            Ok(())
        }

        fn map(&mut self, _: Record, _: &mut Emitter<String, i64>) -> Result<()> {
            self.1 += 1;
            Ok(())
        }

        fn cleanup(&mut self, out: &mut Emitter<String, i64>) -> Result<()> {
            out.emit(&self.0, self.1)
        }
    }

    let mut workspace = Workspace::new();
    [("in/a", "1\n"), ("in/b", "1\n2\n"), ("side", "file ")]
        .iter()
        .for_each(|(name, text)| workspace.write(name, text));
    workspace.conf.set(SIDE_FILES, format!("{}#label", workspace.path("side").display()));
    let pipeline = |_: &_| Ok(Pipeline::map(CountLines::default()).sorted());
    assert_eq!(workspace.run(pipeline, "in"), "file a\t1\nfile b\t2\n");
    workspace.conf.set(keys::REDUCES, 0);
    workspace.run_into(pipeline, "in", "out").unwrap();
    assert_eq!(workspace.names("out"), ["_SUCCESS", "part-m-00000", "part-m-00001"]);
    assert_eq!(fs::read(workspace.path("out/part-m-00000")).unwrap(), b"file b\t2\n");
}

#[test]
fn a_mapper_starts_once_for_a_tasks_part_of_a_file_and_tasks_share_one_copy_of_a_side_file() {
    #[derive(Clone)]
    struct Starts;

    impl Mapper<i64, i64> for Starts {
        fn map(&mut self, _: Record, _: &mut Emitter<i64, i64>) -> Result<()> {
            Ok(())
        }

        fn cleanup(&mut self, out: &mut Emitter<i64, i64>) -> Result<()> {
            let model = fs::metadata(out.context().side_files()?.join("model"))?;
            assert_eq!((model.len(), model.mode() & 0o777), (7, 0o555));
            assert!(model.nlink() > 1);
            out.emit(model.ino() as i64, 1)
        }
    }

    let mut workspace = Workspace::new();
    workspace.write("in", format!("{}\n", "x".repeat(999)).repeat(12_000));
    workspace.write("model", "weights");
    workspace.conf.set(SIDE_FILES, workspace.path("model").display());
    let starts = workspace.run(|_| Ok(Pipeline::map(Starts).fold(|a, b| a + b)), "in");
    assert_eq!(starts.split_once('\t').unwrap().1, "3\n");
}

#[test]
fn many_named_outputs_are_all_written_whole() {
    fn spread(line: Record, out: &mut Emitter<(), ()>) -> Result<()> {
        let name = format!("n{}", line.value[0] as char);
        out.context().emit_named::<Text, ()>(&name, line.value, ())
    }
    let (mut workspace, line) = (Workspace::new(), |digit| format!("{digit} and some text\n"));
    workspace.write("in", (0..10).map(line).collect::<String>().repeat(3000));
    workspace.conf.set(keys::REDUCES, 0);
    workspace.run_into(|_| Ok(Pipeline::map(spread).sorted()), "in", "out").unwrap();
    for digit in 0..10 {
        let written = fs::read_to_string(workspace.path(&format!("out/n{digit}-m-00000")));
        assert!(written.unwrap() == line(digit).repeat(3000));
    }
}

#[test]
fn a_chain_with_two_mappers_leaves_only_its_last_output() {
    let program = Program::new("test", "", |_| Ok(Pipeline::map(split).fold(|a, b| a + b)))
        .with_pipeline("merge", |_| {
            let counts = |record: Record, out: &mut Emitter<Text, i64>| {
                out.emit(record.key, 10 * parse::<i64>(record.value)?)
            };
            Ok(Pipeline::map(counts).also_map(split).fold(|a, b| a + b))
        })
        .with_main("", |driver, args| {
            let counts = driver.temporary_path(&args[1])?;
            driver.run(
                driver
                    .job("test")
                    .input(&args[0])
                    .output_as(&counts.to_string(), OutputFormat::SequenceFile),
            )?;
            let job = driver.job("merge").input_at(&counts, InputFormat::SequenceFile);
            driver.run(job.input_for(1, &args[0], InputFormat::Text).output(&args[1])).map(drop)
        });
    let mut workspace = Workspace::new();
    workspace.write("in", "a b a");
    workspace.run_program(program, &["in", "odd [*],name/out"]).unwrap();
    assert_eq!(workspace.names("odd [*],name"), ["out"]);
    assert_eq!(
        fs::read(workspace.path("odd [*],name/out/part-r-00000")).unwrap(),
        b"a\t22\nb\t11\n"
    );
}

#[test]
fn a_resources_fields_become_arguments() {
    let invocation = Invocation {
        input: vec!["/a,b".into(), "/{c,d}".into()],
        output: Some("/out".into()),
        reducers: Some(2),
        args: vec!["x".into()],
    };
    let (program, mut conf) =
        (Program::new("test", "", |_| Ok(Pipeline::map(split).sorted())), Configuration::new());
    assert_eq!(program.arguments(&invocation, &mut conf), [r"/a\,b,/{c,d}", "/out", "x"]);
    assert_eq!(conf.get(keys::REDUCES).unwrap(), 2);
}
