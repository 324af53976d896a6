use std::path::Path;

use howdah_identity::{SigningKey, UserDirectory};
use howdah_resources::Manifests;
use howdah_resources::render::{self, Hdfs, Host, Network, Yarn};

use crate::{document, parse};

struct Namespace;

impl Network for Namespace {
    fn host(&self, hostname: &str) -> Host {
        Host { name: format!("{hostname}.team.svc"), aliases: vec![hostname.to_owned()] }
    }

    fn port(&mut self, set: Option<u16>, default: u16) -> u16 {
        set.unwrap_or(default)
    }
}

fn manifests(hdfs: &str, yarn: &str) -> Manifests {
    parse(&format!("{}---\n{}", document("HdfsCluster", hdfs), document("YarnCluster", yarn)))
        .unwrap()
}

fn placed(hdfs: &str, yarn: &str) -> Yarn {
    let manifests = manifests(hdfs, yarn);
    let hdfs = Hdfs::new(&manifests.hdfs_clusters[0], "certificate", &mut Namespace);
    Yarn::new(&manifests.yarn_clusters[0], hdfs, &mut Namespace)
}

const CLASSIC: &str = "{nameNode: {hostname: master, rpcPort: 9000}}";
const YARN: &str = "{hdfsRef: demo}";

#[test]
fn clients_get_a_nameservice_that_leads_to_the_specs_host_and_port() {
    let conf = placed(CLASSIC, YARN).client();
    assert_eq!(conf.raw("fs.defaultFS"), Some("hdfs://demo-hdfs"));
    assert_eq!(conf.raw("dfs.namenode.rpc-address.demo-hdfs.nn0"), Some("master.team.svc:9000"));
    assert_eq!(
        conf.raw("yarn.resourcemanager.address"),
        Some("demo-resourcemanager.team.svc:8032")
    );
}

#[test]
fn the_nameservice_is_never_named_like_a_host() {
    assert_eq!(
        placed("{nameNode: {hostname: demo-hdfs}}", YARN).hdfs.nameservice(),
        "demo-hdfs-ns"
    );
}

#[test]
fn a_token_file_has_an_entry_for_each_kind_and_name() {
    let token = SigningKey::generate().user_token("hadoop", 2);
    let credentials = placed(CLASSIC, YARN).credentials(&token);
    for (kind, service) in [
        ("HDFS_DELEGATION_TOKEN", "ha-hdfs:demo-hdfs"),
        ("HDFS_DELEGATION_TOKEN", "master:9000"),
        ("HDFS_DELEGATION_TOKEN", "master.team.svc:9000"),
        ("WEBHDFS delegation", "master:9870"),
        ("RM_DELEGATION_TOKEN", "demo-resourcemanager.team.svc:8032"),
    ] {
        assert_eq!(credentials.find(kind, service).unwrap().password, token.password);
    }
}

#[test]
fn a_pasted_directory_key_is_reported_and_moves_no_data() {
    let hdfs = placed(
        "{config: {dfs.data.dir: /home/me, dfs.dataenode.data.dir: /x, dfs.block.size: 1m}}",
        YARN,
    )
    .hdfs;
    let conf = hdfs.data_node(Path::new("/data"), hdfs.data_node_ports(&mut Namespace));
    assert_eq!(
        (conf.raw("dfs.datanode.data.dir"), conf.raw("dfs.blocksize")),
        (Some("/data"), Some("1m"))
    );
    let warnings = render::warnings(&hdfs.spec.config);
    assert!(
        warnings[0].contains("dfs.data.dir is refused") && warnings[1].contains("did you mean"),
        "{warnings:?}"
    );
}

#[test]
fn properties_land_in_the_file_that_follows_their_default() {
    let files = placed("{}", "{hdfsRef: demo, config: {yarn.app.mapreduce.am.env: a=b}}")
        .client()
        .site_files();
    assert!(
        files["core-site.xml"].contains("fs.defaultFS")
            && files["hdfs-site.xml"].contains("dfs.replication")
    );
    assert!(files["mapred-site.xml"].contains("yarn.app.mapreduce.am.env"));
}

#[test]
fn queues_become_the_capacity_schedulers_properties() {
    let conf =
        placed("{}", "{hdfsRef: demo, queues: [{name: etl, capacity: 70}, {name: default}]}")
            .resource_manager();
    assert_eq!(conf.raw("yarn.scheduler.capacity.root.queues"), Some("etl,default"));
    assert_eq!(conf.raw("yarn.scheduler.capacity.root.etl.capacity"), Some("70"));
}

#[test]
fn no_job_runs_as_a_superuser_however_that_is_declared() {
    for hdfs in [
        "{superuser: ann, users: [{name: ann}]}",
        "{users: [{name: ann}], config: {dfs.permissions.supergroup: ann}}",
        "{users: [{name: ann, groups: [wheel]}], config: {dfs.permissions.superusergroup: wheel}}",
    ] {
        let clusters = manifests(hdfs, "{hdfsRef: demo, jobs: {users: [ann]}}");
        let job =
            howdah_resources::MapReduceJobSpec { user: Some("ann".into()), ..Default::default() };
        let refusal = render::job_user(
            &job,
            &clusters.yarn_clusters[0].spec,
            &clusters.hdfs_clusters[0].spec,
        )
        .unwrap_err();
        assert!(refusal.message.contains("superuser"), "{hdfs}");
    }
}

#[test]
fn a_node_manager_offers_less_memory_than_its_pod_has() {
    let yarn = placed(
        "{}",
        "{hdfsRef: demo, nodeManagers: {resources: {limits: {memory: 1000Mi, cpu: 1500m}}}}",
    );
    let ports = yarn.node_manager_ports(&mut Namespace);
    let conf = yarn.node_manager(
        Path::new("/scratch"),
        ports,
        yarn.spec.node_managers.pod.resources.as_ref(),
    );
    assert_eq!(conf.raw("yarn.nodemanager.resource.memory-mb"), Some("900"));
    assert_eq!(conf.raw("yarn.nodemanager.resource.cpu-vcores"), Some("2"));
}

#[test]
fn a_user_who_is_removed_and_added_again_gets_a_new_token() {
    let spec = |text| manifests(text, YARN).hdfs_clusters.remove(0).spec;
    let (with, without) = (spec("{users: [{name: ann, groups: [staff]}]}"), spec("{}"));
    let mut directory = UserDirectory::default();
    render::update_users(&with, &mut directory);
    let first = directory.get("ann").unwrap().clone();
    assert_eq!(first.groups, ["ann", "staff"]);
    render::update_users(&without, &mut directory);
    assert!(directory.get("ann").is_none() && directory.get("hadoop").is_some());
    render::update_users(&with, &mut directory);
    assert_ne!(directory.get("ann").unwrap().serial, first.serial);
}

#[test]
fn a_job_runs_only_as_an_ordinary_user_whom_the_cluster_opens_to_jobs() {
    let hdfs = "{users: [{name: ann}, {name: bob}, {name: boss, groups: [supergroup]}]}";
    let clusters = manifests(hdfs, "{hdfsRef: demo, jobs: {users: [ann, boss, ghost]}}");
    let verdict = |user: &str| {
        let spec = format!("{{yarnRef: demo, user: {user}, program: {{builtin: {{name: pi}}}}}}");
        let job = parse(&document("MapReduceJob", &spec)).unwrap().jobs.remove(0).spec;
        render::job_user(&job, &clusters.yarn_clusters[0].spec, &clusters.hdfs_clusters[0].spec)
            .is_ok()
    };
    assert_eq!(
        ["ann", "bob", "boss", "ghost", "hdfs", "hadoop"].map(verdict),
        [true, false, false, false, false, false]
    );
}
