//! Keeps recently made bitmaps alive after their objects have dropped them, so that the cache can return them again.

use std::{
    collections::{BTreeMap, VecDeque, btree_map::Entry},
    sync::Arc,
};

use spritecast_protocol::ImageId;

use super::Bitmap;

/// A queue that drops its oldest bitmaps when it holds more than `MAX_BYTES`.
#[derive(Default)]
pub(super) struct RecentBitmaps<const MAX_BYTES: usize> {
    bitmaps: VecDeque<Arc<Bitmap>>,
    /// How many of the bitmaps are drawn from each sprite frame. They keep that frame alive after its sprite is
    /// replaced or painted on, so its bytes are counted too, once. They are kept beside the count, since
    /// frames with equal pixels may differ in size.
    frame_users: BTreeMap<ImageId, (usize, usize)>,
    bytes: usize,
    /// The part of `bytes` that is sprite frames.
    frame_bytes: usize,
}

impl<const MAX_BYTES: usize> RecentBitmaps<MAX_BYTES> {
    pub fn push(&mut self, bitmap: &Arc<Bitmap>) {
        self.bytes += bitmap.memory();
        if let Some(frame) = bitmap.sprite_frame() {
            let (users, bytes) = self.frame_users.entry(frame.id()).or_insert((0, frame.memory()));
            let added = if *users == 0 { *bytes } else { 0 };
            (self.bytes, self.frame_bytes) = (self.bytes + added, self.frame_bytes + added);
            *users += 1;
        }
        self.bitmaps.push_back(bitmap.clone());
        while self.bytes > MAX_BYTES {
            self.drop_oldest();
        }
    }

    /// The bytes of the sprite frames that the queue holds, whether or not a sprite still has them too.
    pub fn frame_bytes(&self) -> usize {
        self.frame_bytes
    }

    fn drop_oldest(&mut self) {
        let bitmap = self.bitmaps.pop_front().expect("only bitmaps that are kept are counted");
        self.bytes -= bitmap.memory();
        if let Some(frame) = bitmap.sprite_frame()
            && let Entry::Occupied(mut users) = self.frame_users.entry(frame.id())
        {
            users.get_mut().0 -= 1;
            if users.get().0 == 0 {
                let (_, bytes) = users.remove();
                self.bytes -= bytes;
                self.frame_bytes -= bytes;
            }
        }
    }
}
