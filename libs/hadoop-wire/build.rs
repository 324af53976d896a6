//! Compiles every file in `proto/`, without `protoc`.

use std::{error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files = Vec::new();
    for entry in fs::read_dir("proto")? {
        files.push(entry?.path());
    }
    files.sort();
    prost_build::compile_fds(protox::compile(files, ["proto"])?)?;
    Ok(())
}
