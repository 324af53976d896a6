//! The dfs, dfsadmin and fsck commands.
