//! Listing a directory. Each entry is encoded as soon as it is converted: a page of messages would
//! be copied whole, and measured again for each message that holds it.

use howdah_hadoop_wire::proto::hdfs::GetListingRequestProto;
use howdah_namespace::Listing;
use prost::encoding::{bytes, message, uint32};

use super::context::refused;
use super::methods::Encoded;
use super::reading::status_lacks_locations;
use super::{Context, Result};
use crate::state::State;

/// The field of `GetListingResponseProto`, and those of its `DirectoryListingProto`.
const DIR_LIST: u32 = 1;
const PARTIAL_LISTING: u32 = 1;
const REMAINING_ENTRIES: u32 = 2;
/// Enough for most entries without locations.
const ENTRY_BYTES: usize = 96;

struct Page {
    encoded: Vec<u8>,
    lacks_locations: bool,
}

impl Context<'_> {
    pub async fn get_listing(&self, request: GetListingRequestProto) -> Result<Encoded> {
        let GetListingRequestProto { src, start_after, need_location } = &request;
        let look = |state: &State| {
            let limit = self.node.settings.listing_limit;
            let page =
                state.namespace.listing(&self.caller, src, start_after, limit, *need_location);
            Ok(page.map_err(refused)?.map(|page| self.page(state, page)))
        };
        let is_lacking = |page: &Option<Page>| page.as_ref().is_some_and(|it| it.lacks_locations);
        let mut response = Vec::new();
        if let Some(page) = self.once_reported(src, look, is_lacking).await? {
            bytes::encode(DIR_LIST, &page.encoded, &mut response);
        }
        Ok(Encoded(response))
    }

    /// Listing a directory takes no right to read its files, so there are no block tokens.
    fn page(&self, state: &State, Listing { entries, remaining }: Listing) -> Page {
        let (mut encoded, mut lacks_locations) =
            (Vec::with_capacity(entries.len() * ENTRY_BYTES), false);
        for entry in entries {
            let status = self.located_status(state, entry, None);
            lacks_locations |= status_lacks_locations(&status);
            message::encode(PARTIAL_LISTING, &status, &mut encoded);
        }
        uint32::encode(REMAINING_ENTRIES, &(remaining as u32), &mut encoded);
        Page { encoded, lacks_locations }
    }
}
