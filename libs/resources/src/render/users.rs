//! The users that specs declare.

use howdah_identity::{DEFAULT_USER, SUPERUSER, UserDirectory, YARN_USER};

use crate::{HdfsClusterSpec, MapReduceJobSpec, Violation, YarnClusterSpec};

/// Makes `directory` list the spec's users and the built-in ones. Those who stay keep their tokens.
pub fn update_users(spec: &HdfsClusterSpec, directory: &mut UserDirectory) {
    let built_in = [SUPERUSER, DEFAULT_USER, YARN_USER];
    directory
        .retain(|name| built_in.contains(&name) || spec.users.iter().any(|user| user.name == name));
    directory.put(DEFAULT_USER, vec![DEFAULT_USER.to_owned()]);
    for user in &spec.users {
        let others = user.groups.iter().filter(|group| **group != user.name);
        directory.put(&user.name, std::iter::once(&user.name).chain(others).cloned().collect());
    }
}

/// The user as whom a job runs, if its cluster allows that.
pub fn job_user<'a>(
    job: &'a MapReduceJobSpec,
    yarn: &YarnClusterSpec,
    hdfs: &HdfsClusterSpec,
) -> Result<&'a str, Violation> {
    let name = job.user.as_deref().unwrap_or(DEFAULT_USER);
    let declared = hdfs.users.iter().find(|user| user.name == name);
    let is_open = yarn
        .jobs
        .users
        .as_ref()
        .map_or(name == DEFAULT_USER, |open| open.iter().any(|user| user == name));
    let problem = if !is_open {
        format!("{name} is not in spec.jobs.users of YarnCluster {}", job.yarn_ref)
    } else if declared.is_none() && name != DEFAULT_USER {
        format!("{name} is not in spec.users of HdfsCluster {}", yarn.hdfs_ref)
    } else if declared.is_some_and(|user| user.groups.iter().any(|group| group == supergroup(hdfs)))
    {
        format!("{name} is in the superusers' group, and no job runs as a superuser")
    } else {
        return Ok(name);
    };
    Err(Violation::new("spec.user", problem))
}

fn supergroup(hdfs: &HdfsClusterSpec) -> &str {
    hdfs.config
        .get(howdah_config::keys::hdfs::SUPERGROUP.name)
        .map_or("supergroup", |group| group.trim())
}
