//! The `MapReduceJob` resource.

use std::time::Duration;

use kube::CustomResource;
use kube::core::Rule;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    ACCOUNT_NAME, ENVIRONMENT_NAME, HOSTNAME, MapReduceJobStatus, OBJECT_NAME, Properties,
    TaskPods, rule, rule_at, unchanged,
};

/// What to compute, and where. Once the job has started, only a new `runId` lets it change.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "howdah.dev",
    version = "v1alpha1",
    kind = "MapReduceJob",
    namespaced,
    status = "MapReduceJobStatus",
    derive = "PartialEq",
    shortname = "mrjob",
    category = "howdah",
    doc = "A MapReduce job, run once on a YarnCluster.",
    validation = Rule::new("size(self.metadata.name) <= 63").message("metadata.name must be at most 63 characters"),
    validation = fixed_once_started(),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Maps", type_ = "string", json_path = ".status.maps"),
    printcolumn(name = "Reduces", type_ = "string", json_path = ".status.reduces"),
    printcolumn(name = "Duration", type_ = "string", json_path = ".status.duration"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Application", type_ = "string", json_path = ".status.applicationId", priority = 1),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.message", priority = 1),
)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule_at(".taskPods", "self.runOn == 'TaskPods' || !has(self.taskPods)", "has no effect with runOn: NodeManagers"),
    rule_at(".stage", "self.runOn == 'TaskPods' || !has(self.stage) || self.stage.all(stage, !has(stage.claim))", "only task pods can mount a claim"),
    rule_at(
        ".existingOutput",
        "self.existingOutput == 'Fail' || (has(self.output) && !has(self.program.jar))",
        "Replace needs spec.output, and a program other than a jar",
    ),
]))]
pub struct MapReduceJobSpec {
    /// The YarnCluster, in the same namespace, that runs the job. It is waited for if it is not
    /// there yet.
    #[schemars(length(max = 34), regex(pattern = HOSTNAME))]
    pub yarn_ref: String,
    /// The code to run.
    pub program: Program,
    /// Files to copy into HDFS first. Identical files are skipped, and different ones are never
    /// overwritten.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub stage: Vec<Stage>,
    /// The files, directories or globs to read. A relative path starts at the user's home.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256), inner(length(min = 1, max = 4096)))]
    pub input: Vec<String>,
    /// The directory to write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub output: Option<String>,
    /// What happens if `output` exists. With Fail the job does not start. With Replace it writes
    /// beside it, and the old output is deleted only if the job succeeds.
    #[serde(default)]
    pub existing_output: ExistingOutput,
    /// The number of reduce tasks, and so of output files. With 0 the maps write the output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 100_000))]
    pub reducers: Option<u32>,
    /// Hadoop properties, by Hadoop's names. Those that have no effect are listed in
    /// `status.warnings`.
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    #[schemars(extend("maxProperties" = 1024))]
    pub config: Properties,
    /// The user as whom the job runs, one of the YarnCluster's `jobs.users`. Defaults to `hadoop`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 32), regex(pattern = ACCOUNT_NAME))]
    pub user: Option<String>,
    /// Where the tasks run: on pods made for this job, or on the cluster's standing NodeManagers.
    #[serde(default)]
    pub run_on: RunOn,
    /// The job's own pods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_pods: Option<TaskPods>,
    /// Names this run. Changing it stops the current run and starts another, and any other field
    /// may change with it. `$(runId)` in a path or an argument stands for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), regex(pattern = "^[A-Za-z0-9][-_.A-Za-z0-9]*$"))]
    pub run_id: Option<String>,
    /// Other MapReduceJobs in the namespace that must succeed before this one starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 63), regex(pattern = OBJECT_NAME)))]
    pub after: Vec<String>,
    /// Keeps the job from starting. A job that has started runs on.
    #[serde(default)]
    pub suspend: bool,
    /// The scheduler's queue. Defaults to `default`, or to the first queue if none has that name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub queue: Option<String>,
    /// How many times the job's driver is started again after it crashes. Defaults to 1. Tasks have
    /// limits of their own, such as `mapreduce.map.maxattempts`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 100))]
    pub backoff_limit: Option<u32>,
    /// How long the job may take from its submission before it is killed and fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 2_000_000_000))]
    pub active_deadline_seconds: Option<u32>,
    /// How long the ended task pods stay, for `kubectl logs`. Defaults to 30. The MapReduceJob and
    /// its status stay until they are deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 31_536_000))]
    pub ttl_seconds_after_finished: Option<u32>,
}

impl MapReduceJobSpec {
    /// How long task pods stay after the job has ended.
    pub fn pod_lifetime(&self) -> Duration {
        Duration::from_secs(self.ttl_seconds_after_finished.unwrap_or(30).into())
    }
}

fn fixed_once_started() -> Rule {
    let fields = [
        "yarnRef",
        "program",
        "stage",
        "input",
        "output",
        "existingOutput",
        "reducers",
        "config",
        "user",
        "runOn",
        "taskPods",
        "queue",
        "backoffLimit",
    ];
    let same: Vec<_> = fields.iter().map(|field| unchanged(&format!("spec.{field}"))).collect();
    let not_started = "!has(oldSelf.status) || !has(oldSelf.status.startTime)";
    Rule::new(format!("{not_started} || !{} || {}", unchanged("spec.runId"), same.join(" && ")))
        .message("the job has started: to run it again with these changes, also change spec.runId")
        .field_path(".spec")
}

/// The code that a job runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("x-kubernetes-validations" = [rule(
    "(has(self.builtin) ? 1 : 0) + (has(self.native) ? 1 : 0) + (has(self.streaming) ? 1 : 0) + (has(self.jar) ? 1 : 0) == 1",
    "set exactly one of builtin, native, streaming and jar",
)]))]
pub struct Program {
    /// One of the programs in the `howdah` binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<Builtin>,
    /// A binary of your own, built with the Rust SDK.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native: Option<Native>,
    /// Commands in any language that read and write lines, as with Hadoop Streaming.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub streaming: Option<Streaming>,
    /// A Hadoop jar, run as by `hadoop jar`, with every job that it submits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jar: Option<Jar>,
}

/// A Hadoop jar. Its `main` gets `args`, then the job's `input`, then its `output`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Jar {
    /// Where the jar is: a path in the pods' image, an `hdfs://` URI, or a key of `configMap`.
    #[schemars(length(min = 1, max = 4096))]
    pub path: String,
    /// The class to run, if the jar's manifest names none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub main_class: Option<String>,
    /// A ConfigMap whose keys become files in the program's directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub config_map: Option<String>,
    /// Its arguments and environment.
    #[serde(flatten)]
    pub invocation: Invocation,
}

/// A binary built with the Rust SDK.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Native {
    /// The binary's path in the image of the pods that run the job.
    #[schemars(length(min = 1, max = 4096))]
    pub path: String,
    /// Which of the binary's programs to run, if it has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub name: Option<String>,
    /// Its arguments and environment.
    #[serde(flatten)]
    pub invocation: Invocation,
}

/// Commands that read and write lines. Its `args` are further flags of Hadoop Streaming.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Streaming {
    /// The map command, such as `python3 map.py`. No shell reads it.
    #[schemars(length(min = 1, max = 4096))]
    pub mapper: String,
    /// The reduce command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub reducer: Option<String>,
    /// The command that combines each map's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub combiner: Option<String>,
    /// A ConfigMap of scripts. Each key becomes an executable file in the commands' directory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub config_map: Option<String>,
    /// Further flags and the environment.
    #[serde(flatten)]
    pub invocation: Invocation,
}

/// A program in the `howdah` binary.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Builtin {
    /// The program's name, such as `wordcount`. `howdah run` lists them.
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// Its arguments and environment.
    #[serde(flatten)]
    pub invocation: Invocation,
}

/// What every kind of program takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Invocation {
    /// The program's arguments, besides the job's `input` and `output`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256), inner(length(max = 4096)))]
    pub args: Vec<String>,
    /// Environment variables of the program and its tasks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub env: Vec<Variable>,
}

/// An environment variable with a literal value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variable {
    /// The variable's name.
    #[schemars(length(max = 256), regex(pattern = ENVIRONMENT_NAME))]
    pub name: String,
    /// The variable's value.
    #[serde(default)]
    #[schemars(length(max = 32768))]
    pub value: String,
}

/// Files to copy into HDFS.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [
    rule("has(self.configMap) != has(self.claim)", "set exactly one of configMap and claim"),
    rule_at(".subPath", "!has(self.subPath) || has(self.claim)", "only a claim has one"),
]))]
pub struct Stage {
    /// A ConfigMap in the same namespace. Each of its keys becomes a file. It is waited for if it
    /// is not there yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub config_map: Option<String>,
    /// A PersistentVolumeClaim, one of the YarnCluster's `jobs.claims`. Every task pod mounts it
    /// read-only, and its directories are copied too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = OBJECT_NAME))]
    pub claim: Option<String>,
    /// The directory of the claim to copy, in place of all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096), regex(pattern = "^[^/]"))]
    pub sub_path: Option<String>,
    /// The HDFS directory that gets the files.
    #[schemars(length(min = 1, max = 4096))]
    pub path: String,
}

/// What happens if a job's output exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ExistingOutput {
    /// The job fails.
    #[default]
    Fail,
    /// The job's output takes its place.
    Replace,
}

/// Where a job's tasks run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum RunOn {
    /// On pods that serve this job alone.
    #[default]
    TaskPods,
    /// On the cluster's standing NodeManagers.
    NodeManagers,
}
