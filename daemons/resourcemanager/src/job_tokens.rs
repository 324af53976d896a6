//! The secrets of applications. All derive from the cluster's signing key, so none is stored.

use howdah_cluster_rpc::hdfs::job_token_service_client::JobTokenServiceClient;
use howdah_cluster_rpc::hdfs::{IssueJobTokenRequest, RevokeJobTokenRequest};
use howdah_cluster_rpc::yarn::LaunchSpec;
use howdah_cluster_rpc::{Tls, describe, is_transient};
use howdah_config::{Authentication, Configuration, keys};
use howdah_hadoop_wire::token::{Credentials, Token};
use howdah_identity::{Role, SigningKey};
use howdah_yarn::{ApplicationId, ContainerId};
use howdah_yarn_wire::tokens::{RESOURCE_MANAGER_KIND, master_token};
use tonic::transport::Channel;

use crate::{Error, retry};

pub struct JobTokens {
    key: SigningKey,
    /// The kind and service of each entry in a job's token file.
    services: Vec<(String, String)>,
    /// The NameNode, if it asks for tokens.
    name_node: Option<JobTokenServiceClient<Channel>>,
}

impl JobTokens {
    pub fn new(conf: &Configuration, tls: &Tls, key: SigningKey) -> Result<Self, Error> {
        let needed = conf.get(keys::node::AUTHENTICATION)? == Authentication::Token
            && !conf.get(keys::client::DEFAULT_FS)?.starts_with("file:");
        let name_node = tls.channel(&conf.get(keys::hdfs::GRPC_ADDRESS)?, Role::NameNode)?;
        let entries = conf.find(keys::yarn::JOB_TOKEN_SERVICES)?.unwrap_or_default();
        let services = entries.iter().filter_map(|entry| entry.split_once('@'));
        Ok(Self {
            key,
            services: services.map(|(kind, service)| (kind.into(), service.into())).collect(),
            name_node: needed.then(|| JobTokenServiceClient::new(name_node)),
        })
    }

    /// What only the application's containers know.
    pub fn secret(&self, id: ApplicationId) -> String {
        hex::encode(self.key.derive(&id.to_string()))
    }

    /// The application's token file.
    pub fn credentials(&self, id: ApplicationId, user: &str) -> Credentials {
        let token = self.key.job_token(user, &id.to_string());
        let mut credentials = Credentials::default();
        for (kind, service) in self.services.iter().cloned() {
            credentials.add(Token { kind, service, ..token.clone() });
        }
        credentials.add(token);
        credentials
    }

    /// Gives one of Hadoop's masters the token with which it calls the ResourceManager.
    pub fn complete(&self, id: ContainerId, mut spec: LaunchSpec) -> LaunchSpec {
        if id.is_master() && spec.hadoop_script {
            let secret = self.secret(id.application);
            let mut credentials = Credentials::from_bytes(&spec.credentials).unwrap_or_default();
            // The client may itself be a master, and have shipped its own.
            credentials.tokens.retain(|_, token| token.kind != RESOURCE_MANAGER_KIND);
            credentials.add(master_token(RESOURCE_MANAGER_KIND, id.attempt_id(), &secret));
            spec.credentials = credentials.to_bytes();
        }
        spec
    }

    /// Has the NameNode accept the application's token. The error is the NameNode's refusal.
    pub async fn issue(&self, id: ApplicationId, user: String) -> Result<(), String> {
        let Some(name_node) = &self.name_node else { return Ok(()) };
        let request = IssueJobTokenRequest { user, application_id: id.to_string() };
        retry::until_done("get a job's token from the NameNode", || async {
            match name_node.clone().issue(request.clone()).await {
                Ok(_) => Ok(Ok(())),
                Err(status) if is_transient(&status) => Err(describe(&status)),
                Err(status) => {
                    Ok(Err(format!("HDFS refused the job a token: {}", describe(&status))))
                }
            }
        })
        .await
    }

    /// Has the NameNode refuse the application's token.
    pub async fn revoke(&self, id: ApplicationId) {
        let Some(name_node) = &self.name_node else { return };
        retry::until_done("revoke a job's token", || async {
            let request = RevokeJobTokenRequest { application_id: id.to_string() };
            name_node.clone().revoke(request).await.map_err(|status| describe(&status))
        })
        .await;
    }
}
