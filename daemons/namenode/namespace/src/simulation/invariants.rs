//! Recomputes everything that the namespace keeps current, from the tree alone.

use std::collections::BTreeMap;

use crate::store::history::FrozenContent;
use crate::store::inode::ROOT;
use crate::store::names;
use crate::{Namespace, Usage};

pub fn check(namespace: &Namespace) {
    let slots = namespace.subtree(ROOT);
    assert_eq!(slots.len() as u64, namespace.inode_count());
    assert!(
        namespace.leases.keys().chain(namespace.histories.keys()).all(|slot| slots.contains(slot))
    );
    let (mut users, mut pins, mut owners) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let cut_off: Vec<_> =
        namespace.cut_off.iter().flat_map(|&top| namespace.subtree(top)).collect();
    assert!(cut_off.iter().all(|&slot| namespace.path_of(namespace.id_of(slot)).is_none()));
    slots.iter().for_each(|&slot| check_directory(namespace, slot));
    for &slot in slots.iter().chain(&cut_off) {
        *users.entry(namespace.inodes[slot].attributes).or_insert(0) += 1;
        for &block in namespace.blocks_of(slot) {
            assert_eq!(owners.insert(block, slot), None, "a block is in two files");
            let may_be_unfinished = namespace.leases.contains_key(&slot)
                && namespace.last_block_of(slot) == Some(block);
            assert!(may_be_unfinished || namespace.blocks.unfinished(block).is_none());
        }
    }
    for history in namespace.histories.values() {
        let has_records = history.inodes.iter().count() + history.entries.iter().count() > 0;
        assert!(!history.snapshots.is_empty() || history.pruning.is_none() && !has_records);
        let frozen = history.inodes.iter().filter_map(|version| version.value.as_ref());
        let retained = frozen.filter(|it| it.departed).map(|it| it.usage(&namespace.attributes));
        assert_eq!(history.retained, retained.sum());
    }
    assert!(namespace.crossings.iter().all(|it| namespace.covering(it.top) == Some(it.top)));
    let records = namespace.histories.values().map(|it| &it.inodes).chain(&namespace.abandoned);
    for frozen in records.flat_map(|it| it.iter()).filter_map(|version| version.value.as_ref()) {
        *users.entry(frozen.attributes).or_insert(0) += 1;
        if let FrozenContent::File(blocks) = &frozen.content {
            blocks.iter().for_each(|&(block, _)| *pins.entry(block).or_insert(0) += 1);
        }
    }
    assert_eq!(users, namespace.attributes.users().collect());

    let table = &namespace.blocks;
    for source in table.all_unfinished().filter_map(|block| table.unfinished(block)?.source) {
        *pins.entry(source).or_insert(0) += 1;
    }
    for block in 0..table.slots() as u32 {
        assert_eq!(table.is_used(block), owners.contains_key(&block) || pins.contains_key(&block));
        assert_eq!(table.file(block), owners.get(&block).copied());
        assert_eq!(table.pin_of(block).map(|pin| pin.count), pins.get(&block).copied());
    }
    for block in table.all_unfinished().filter(|&block| table.file(block).is_none()) {
        let id = table.get(block).id;
        assert!(namespace.recoveries().any(|it| it.target == id), "nothing will complete {id}");
    }
    assert_eq!(namespace.blocks().count() as u64, namespace.block_count());
}

fn check_directory(namespace: &Namespace, slot: u32) {
    let Some(directory) = namespace.directory(slot) else { return };
    let children = || directory.children.iter();
    assert!(children().all(|child| namespace.inodes[child].parent == slot));
    assert!(
        children()
            .map(|child| namespace.name_of(child))
            .is_sorted_by(|a, b| names::compare(a, b).is_lt())
    );
    let retained = namespace.histories.get(&slot).map_or(Usage::NONE, |history| history.retained);
    let below: Usage = children().map(|child| namespace.usage_of(child)).sum();
    assert_eq!(directory.usage, Usage::DIRECTORY + retained + below);
}
