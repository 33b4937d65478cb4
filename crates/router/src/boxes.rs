//! Boxes by place, for lists that are mostly short but may be very long.

use tracelane_board::Rect;
use tracelane_check::BoxIndex;

/// Up to this many are simply tried in turn.
const FEW: usize = 512;

#[derive(Default)]
pub(crate) struct Boxes {
    few: Vec<Rect>,
    many: Option<BoxIndex>,
}

impl Boxes {
    pub fn new(boxes: Vec<Rect>) -> Self {
        match boxes.len() <= FEW {
            true => Self { few: boxes, many: None },
            false => Self { few: Vec::new(), many: Some(BoxIndex::new(boxes)) },
        }
    }

    pub fn push(&mut self, rect: Rect) {
        match &mut self.many {
            Some(index) => index.push(rect),
            None => {
                self.few.push(rect);
                *self = Self::new(std::mem::take(&mut self.few));
            }
        }
    }

    /// Calls `visit` with the place in the list of each box that meets `window`.
    #[inline]
    pub fn for_each(&self, window: Rect, mut visit: impl FnMut(usize)) {
        match &self.many {
            Some(index) => index.for_each(window, visit),
            None => (0..self.few.len())
                .filter(|&place| self.few[place].intersects(window))
                .for_each(&mut visit),
        }
    }
}
