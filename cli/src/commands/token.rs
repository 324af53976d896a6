//! `howdah token`: the user's token as text, for clients that cannot read a token file.

use anyhow::Context;
use howdah_hadoop_wire::token::{HDFS_DELEGATION_KIND, WEBHDFS_DELEGATION_KIND};
use howdah_hdfs_client::Identity;

pub fn print() -> anyhow::Result<u8> {
    let identity = Identity::from_environment()?;
    let kinds = [WEBHDFS_DELEGATION_KIND, HDFS_DELEGATION_KIND];
    let token = kinds.into_iter().find_map(|kind| identity.credentials().of_kind(kind).next());
    let token =
        token.context("there is no token: set HADOOP_TOKEN_FILE_LOCATION to a token file")?;
    Ok(super::tool::print(&(token.to_url_string() + "\n")))
}
