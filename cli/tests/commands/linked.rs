//! The binary linked as Hadoop's scripts.

use std::os::unix::process::CommandExt;

use crate::{howdah, succeeds};

#[test]
fn hadoop_takes_a_configuration_directory_and_names_the_jars_that_java_lacks() {
    let dir = tempfile::tempdir().unwrap();
    let hadoop = |args: &[&str]| {
        let mut command = howdah(dir.path());
        command.arg0("/usr/bin/hadoop").env_remove("HADOOP_CLASSPATH").args(args);
        command
    };
    std::fs::create_dir_all(dir.path().join("share/hadoop/common")).unwrap();
    std::fs::write(dir.path().join("share/hadoop/common/a.jar"), "").unwrap();

    let mut classpath = hadoop(&["--config", "conf", "classpath", "--glob"]);
    assert_eq!(succeeds(classpath.env("HADOOP_HOME", ".")), "conf:./share/hadoop/common/a.jar\n");
    assert!(succeeds(&mut hadoop(&["version"])).starts_with("Howdah "));
    for args in [&["jar", "job.jar"][..], &["com.example.Main"]] {
        let output = hadoop(args).output().unwrap();
        assert!(!output.status.success());
        assert!(String::from_utf8(output.stderr).unwrap().contains("set HADOOP_HOME"));
    }
}
