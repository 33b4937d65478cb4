//! A bucket queue: constant-time push and pop for small whole priorities.

use crate::Node;

const END: u32 = u32::MAX;
/// Higher priorities share the last bucket, which bounds memory and only blurs their order.
const LAST_BUCKET: usize = 1 << 22;

/// Within a bucket the newest node leaves first, so among equals a search runs on to its goal.
#[derive(Default)]
pub(crate) struct BucketQueue {
    heads: Vec<u32>,
    entries: Vec<(Node, u32)>,
    lowest: usize,
    end: usize,
}

impl BucketQueue {
    pub(crate) fn clear(&mut self) {
        if self.lowest < self.end {
            self.heads[self.lowest..self.end].fill(END);
        }
        self.entries.clear();
        (self.lowest, self.end) = (usize::MAX, 0);
    }

    #[inline]
    pub(crate) fn push(&mut self, bucket: usize, node: Node) {
        let bucket = bucket.min(LAST_BUCKET);
        if bucket >= self.heads.len() {
            self.heads.resize((bucket + 1).next_power_of_two(), END);
        }
        let next = std::mem::replace(&mut self.heads[bucket], self.entries.len() as u32);
        self.entries.push((node, next));
        self.lowest = self.lowest.min(bucket);
        self.end = self.end.max(bucket + 1);
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<(usize, Node)> {
        while self.lowest < self.end {
            let head = &mut self.heads[self.lowest];
            if let Some(&(node, next)) = self.entries.get(*head as usize) {
                *head = next;
                return Some((self.lowest, node));
            }
            self.lowest += 1;
        }
        None
    }
}
