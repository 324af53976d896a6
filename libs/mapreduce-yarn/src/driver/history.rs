//! Leaves a job's task attempts for the history server. They are too many to go in its reports.

use howdah_config::keys::yarn;
use howdah_hdfs_client::{CreateOptions, FileSystems, Path, RenameMode};
use howdah_mapreduce::AttemptReport;
use howdah_yarn::environment::USER_NAME;
use howdah_yarn::history::NATIVE_TASKS_SUFFIX;

use crate::Error;
use crate::container::{Container, variable};
use crate::protocol::encode;

pub(super) fn store(container: &Container, attempts: &[AttemptReport]) -> Result<(), Error> {
    let root = Path::new(&container.cluster.get(yarn::HISTORY_INTERMEDIATE_DIR)?)?;
    let dir = root.join(&variable::<String>(USER_NAME)?);
    let fs = FileSystems::new(&container.cluster).get(&dir)?;
    if !fs.exists(&dir)? {
        fs.mkdirs_with_permission(&dir, 0o700)?;
    }
    let path = dir.join(&container.id.application.job_id()).with_suffix(NATIVE_TASKS_SUFFIX);
    let unfinished = path.with_suffix("_tmp");
    fs.write(&unfinished, &CreateOptions::overwrite(), &encode(&attempts))?;
    Ok(fs.rename_atomic(&unfinished, &path, RenameMode::Overwrite)?)
}
