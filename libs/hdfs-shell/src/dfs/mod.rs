//! `howdah dfs`. `commands` lists the commands; each other module holds a family of them.

mod acl;
mod commands;
mod copy;
mod create;
mod display;
mod find;
mod list;
mod permissions;
mod remove;
mod reshape;
mod sizes;
mod snapshot;
mod text;
mod transfer;
mod xattr;

use crate::manual::Manual;

pub(crate) const MANUAL: Manual = Manual {
    prefix: "Usage: hadoop fs [generic options]",
    commands: commands::COMMANDS,
    old_names: commands::OLD_NAMES,
    dashed_complaints: true,
    failure_status: 1,
};
