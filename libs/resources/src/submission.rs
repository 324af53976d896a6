//! From a `MapReduceJob` to what the ResourceManager is given.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use howdah_config::keys::submission as keys;
use howdah_submission::{Jar, SideFile, Source, StagedFile, StagedVolume, Submission};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;

use crate::render::accepted;
use crate::{
    ExistingOutput, Invocation, MapReduceJob, Program, RunOn, Streaming, TaskPods, config_map_files,
};

/// The name of a jar from HDFS in the program's directory.
const FETCHED_JAR: &str = "program.jar";

/// A job names a ConfigMap that was not supplied.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ConfigMap {0} does not exist")]
pub struct MissingConfigMap(pub String);

/// Where task pods mount a claim that is staged from.
pub fn staged_claim_dir(claim: &str) -> PathBuf {
    Path::new("/var/lib/howdah/stage").join(claim)
}

impl MapReduceJob {
    /// The names of the ConfigMaps that [`submission`](Self::submission) needs.
    pub fn config_maps(&self) -> BTreeSet<&str> {
        self.spec
            .stage
            .iter()
            .filter_map(|stage| stage.config_map.as_deref())
            .chain(self.side_files())
            .collect()
    }

    /// The ConfigMap whose keys become files beside the program.
    fn side_files(&self) -> Option<&str> {
        let Program { streaming, jar, .. } = &self.spec.program;
        let of_streaming = streaming.as_ref().and_then(|streaming| streaming.config_map.as_deref());
        of_streaming.or_else(|| jar.as_ref()?.config_map.as_deref())
    }

    /// The job's own pods, with defaults, unless it runs on the standing NodeManagers.
    pub fn task_pods(&self) -> Option<TaskPods> {
        (self.spec.run_on == RunOn::TaskPods)
            .then(|| self.spec.task_pods.clone().unwrap_or_default())
    }

    /// The job with the contents of its ConfigMaps, which are found among `config_maps`.
    pub fn submission(&self, config_maps: &[ConfigMap]) -> Result<Submission, MissingConfigMap> {
        let files = |name: &str| {
            let found = config_maps
                .iter()
                .find(|config_map| config_map.metadata.name.as_deref() == Some(name));
            found.map(config_map_files).ok_or_else(|| MissingConfigMap(name.to_owned()))
        };
        let spec = &self.spec;
        let path =
            |path: &String| path.replace("$(runId)", spec.run_id.as_deref().unwrap_or_default());
        let mut submission = Submission {
            name: self.name_any(),
            input: spec.input.iter().map(path).collect(),
            output: spec.output.as_ref().map(path),
            replace_output: spec.existing_output == ExistingOutput::Replace,
            reducers: spec.reducers,
            config: accepted(&spec.config),
            task_pods: self.task_pods().map(|pods| pods.count().into()),
            ..Submission::default()
        };
        if let Some(queue) = &spec.queue {
            submission.config.set(keys::QUEUE, queue);
        }
        if let Some(retries) = spec.backoff_limit {
            submission.config.set(keys::DRIVER_ATTEMPTS, retries.saturating_add(1));
        }
        for stage in &spec.stage {
            let dir = path(&stage.path);
            let dir = dir.trim_end_matches('/');
            let staged = |(name, content)| StagedFile { path: format!("{dir}/{name}"), content };
            if let Some(config_map) = &stage.config_map {
                submission.stage.extend(files(config_map)?.into_iter().map(staged));
            }
            if let Some(claim) = stage.claim.clone() {
                let source = staged_claim_dir(&claim)
                    .join(stage.sub_path.as_ref().map(path).unwrap_or_default());
                submission.stage_volumes.push(StagedVolume {
                    claim,
                    source,
                    path: path(&stage.path),
                });
            }
        }
        if let Some(builtin) = &spec.program.builtin {
            submission.program.clone_from(&builtin.name);
            invoke(&mut submission, &builtin.invocation);
        } else if let Some(native) = &spec.program.native {
            submission.command = vec![native.path.clone()];
            submission.program = native.name.clone().unwrap_or_default();
            invoke(&mut submission, &native.invocation);
        } else if let Some(streaming) = &spec.program.streaming {
            submission.program = "streaming".to_owned();
            submission.args = streaming_flags(streaming);
            invoke(&mut submission, &streaming.invocation);
        } else if let Some(jar) = &spec.program.jar {
            let mut path = jar.path.clone();
            if path.contains("://") {
                let source = Source::Remote(std::mem::replace(&mut path, FETCHED_JAR.to_owned()));
                submission.files.push(SideFile { name: path.clone(), source });
            }
            submission.jar = Some(Jar { path, main_class: jar.main_class.clone() });
            invoke(&mut submission, &jar.invocation);
        }
        submission.args = submission.args.iter().map(path).collect();
        if let Some(config_map) = self.side_files() {
            let side_file = |(name, content)| SideFile { name, source: Source::Inline(content) };
            submission.files.extend(files(config_map)?.into_iter().map(side_file));
        }
        Ok(submission)
    }
}

fn invoke(submission: &mut Submission, invocation: &Invocation) {
    submission.args.extend(invocation.args.iter().cloned());
    submission.env.extend(
        invocation.env.iter().map(|variable| (variable.name.clone(), variable.value.clone())),
    );
}

fn streaming_flags(streaming: &Streaming) -> Vec<String> {
    let commands = [
        ("-mapper", Some(&streaming.mapper)),
        ("-combiner", streaming.combiner.as_ref()),
        ("-reducer", streaming.reducer.as_ref()),
    ];
    commands
        .into_iter()
        .filter_map(|(flag, command)| Some([flag.to_owned(), command?.clone()]))
        .flatten()
        .collect()
}
