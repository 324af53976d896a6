//! Unpacks users' archives. No entry is written outside the target directory.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use regex::Regex;
use zip::ZipArchive;

#[derive(Debug, Clone, Copy)]
pub enum Format {
    Zip,
    Tar,
    GzippedTar,
}

impl Format {
    /// The format that a file's name claims.
    pub fn of(name: &str) -> Option<Self> {
        let formats = [
            (".jar", Self::Zip),
            (".zip", Self::Zip),
            (".tar", Self::Tar),
            (".tar.gz", Self::GzippedTar),
            (".tgz", Self::GzippedTar),
        ];
        let name = name.to_ascii_lowercase();
        formats.into_iter().find(|(suffix, _)| name.ends_with(suffix)).map(|(_, format)| format)
    }
}

pub fn unpack(format: Format, archive: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(target)?;
    match format {
        Format::Zip => unzip_matching(archive, target, ""),
        Format::Tar => tar::Archive::new(BufReader::new(File::open(archive)?)).unpack(target),
        Format::GzippedTar => {
            tar::Archive::new(MultiGzDecoder::new(File::open(archive)?)).unpack(target)
        }
    }
}

/// Unpacks the entries whose whole name matches `pattern`, or all if it is empty. As in Hadoop,
/// each becomes a plain file that can be run.
pub fn unzip_matching(archive: &Path, target: &Path, pattern: &str) -> io::Result<()> {
    let pattern = if pattern.is_empty() { "(?s).*" } else { pattern };
    let wanted = Regex::new(&format!("^(?:{pattern})$")).map_err(io::Error::other)?;
    let mut zip = ZipArchive::new(BufReader::new(File::open(archive)?))?;
    fs::create_dir_all(target)?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if !wanted.is_match(&name) {
            continue;
        }
        let outside = || io::Error::other(format!("its entry {name:?} lies outside the archive"));
        let path = target.join(entry.enclosed_name().ok_or_else(outside)?);
        if entry.is_dir() {
            fs::create_dir_all(path)?;
        } else {
            fs::create_dir_all(path.parent().unwrap_or(target))?;
            let mut options = OpenOptions::new();
            io::copy(
                &mut entry,
                &mut options.write(true).create(true).truncate(true).mode(0o700).open(path)?,
            )?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::write::SimpleFileOptions;

    use super::*;

    fn jar(dir: &Path, names: &[&str]) -> std::path::PathBuf {
        let path = dir.join("job.jar");
        let mut zip = zip::ZipWriter::new(File::create(&path).unwrap());
        for name in names {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(name.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        path
    }

    #[test]
    fn only_matching_entries_are_unpacked() {
        let dir = tempfile::tempdir().unwrap();
        let (jar, out) = (jar(dir.path(), &["Main.class", "lib/a.jar"]), dir.path().join("out"));
        unzip_matching(&jar, &out, "(?:classes/|lib/).*").unwrap();
        assert_eq!(fs::read(out.join("lib/a.jar")).unwrap(), b"lib/a.jar");
        assert!(!out.join("Main.class").exists());
    }

    #[test]
    fn an_entry_that_climbs_out_is_refused_by_name() {
        let dir = tempfile::tempdir().unwrap();
        let error = unpack(Format::Zip, &jar(dir.path(), &["../up"]), &dir.path().join("out"));
        assert!(error.unwrap_err().to_string().contains("../up"));
        assert!(!dir.path().join("up").exists());
    }
}
