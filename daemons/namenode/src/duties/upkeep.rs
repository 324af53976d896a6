//! The clocks that drive the block manager, the leases and the freeing of deleted trees.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use futures::future::join_all;
use howdah_namespace::{InodeId, Namespace, Operation};
use tokio::time::{sleep, timeout};

use crate::node::{NameNode, Role};

/// How soon more copies are ordered while some are under way.
const BUSY_TICK: Duration = Duration::from_millis(100);
const LEASES_AT_A_TIME: usize = 1000;

/// Every NameNode does this, so that a standby is ready to take over.
pub(super) async fn watch_data_nodes(node: &NameNode) -> Infallible {
    loop {
        sleep(node.settings.tick).await;
        let is_active = node.condition().role == Role::Active;
        {
            let mut sessions = node.sessions.lock();
            let state = &mut *node.state.write();
            state.blocks.expire_nodes(&state.namespace, Instant::now());
            // Dropping its sender ends a DataNode's stream.
            sessions.retain(|&session, _| state.blocks.nodes().is_current(session));
            if !is_active {
                state.blocks.forget_finished_deletions();
            }
        }
        node.review();
    }
}

async fn may_act(node: &NameNode) -> bool {
    node.journal.confirm_leadership().await.is_ok() && node.condition().safe_mode.is_none()
}

pub(super) async fn keep_replicas(node: &NameNode) -> Infallible {
    loop {
        let is_busy = node.state.read().blocks.is_busy();
        sleep(if is_busy { BUSY_TICK.min(node.settings.tick) } else { node.settings.tick }).await;
        if may_act(node).await {
            {
                let state = &mut *node.state.write();
                state.blocks.plan(&state.namespace, Instant::now());
            }
            node.send_orders();
        }
    }
}

pub(super) async fn recover_blocks(node: &NameNode) -> Infallible {
    let mut looked_for_stalls = Instant::now();
    loop {
        let _ = timeout(node.settings.tick, node.recovering.notified()).await;
        if !may_act(node).await {
            continue;
        }
        let now = Instant::now();
        let commits = node.state.write().blocks.advance_recoveries(now);
        node.send_orders();
        for applied in join_all(
            commits.into_iter().map(|block| node.operate(Operation::CommitRecovery { block })),
        )
        .await
        {
            if let Ok(Err(refusal)) = applied {
                tracing::info!(%refusal, "a block's recovery was overtaken");
            }
        }
        if now.duration_since(looked_for_stalls) >= node.settings.tick {
            looked_for_stalls = now;
            restart_stalled(node, now).await;
        }
    }
}

async fn restart_stalled(node: &NameNode, now: Instant) {
    let (files, orphans) = {
        let state = &mut *node.state.write();
        let stalled = state.blocks.stalled_recoveries(&state.namespace, now);
        let ids: foldhash::HashSet<_> = stalled.iter().filter_map(|it| it.file).collect();
        let files = state.namespace.open_files().filter(|file| ids.contains(&file.id));
        let files = files.take(ids.len()).map(|file| (file.id, file.holder.to_owned())).collect();
        (files, stalled.into_iter().filter(|recovery| recovery.file.is_none()))
    };
    take_leases(node, files).await;
    join_all(orphans.map(|it| node.operate(Operation::RestartRecovery { block: it.target }))).await;
}

/// One step at a time, so that other calls come in between.
pub(super) async fn sweep(node: &NameNode) -> Infallible {
    loop {
        let is_due = node.state.read().namespace.needs_sweeping();
        if !(is_due
            && may_act(node).await
            && node.sweep_if(Namespace::needs_sweeping).await == Ok(true))
        {
            let _ = timeout(node.settings.tick, node.untidy.notified()).await;
        }
    }
}

pub(super) async fn expire_leases(node: &NameNode) -> Infallible {
    let limit = node.settings.lease_hard_limit;
    loop {
        // Each look goes through every open file.
        sleep((limit / 40).max(node.settings.tick)).await;
        if may_act(node).await {
            let expired = {
                let state = node.state.read();
                node.leases.lock().expired(&state.namespace, limit, Instant::now())
            };
            take_leases(node, expired).await;
        }
    }
}

async fn take_leases(node: &NameNode, files: Vec<(InodeId, String)>) {
    for some in files.chunks(LEASES_AT_A_TIME) {
        tracing::info!(files = some.len(), "recovering files whose writers are gone");
        join_all(
            some.iter()
                .cloned()
                .map(|(file, holder)| node.operate(Operation::ExpireLease { file, holder })),
        )
        .await;
        node.recovering.notify_one();
    }
}
