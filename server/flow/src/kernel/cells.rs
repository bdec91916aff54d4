//! Who last touched each part of a region.

use rustc_hash::FxHashMap;

/// A group's local memory has no more cells than this, as a rule.
const MAX_PACKED: usize = 1 << 14;

#[derive(Clone, Copy, Default)]
pub struct Touch {
    /// 0 for none.
    pub time: u32,
    pub event: u32,
    pub lane: u16,
    pub is_sure: bool,
    /// The threads that made it had different addresses.
    pub is_apart: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub write: Touch,
    /// The last read, and the last by another thread.
    pub reads: [Touch; 2],
}

#[derive(Clone, Default)]
pub struct Cells {
    /// Those near the region's start, where threads crowd. A list is much faster than a map.
    packed: Vec<Cell>,
    /// By offset.
    scattered: FxHashMap<i64, Cell>,
}

impl Cells {
    /// `cell_bytes` is a power of two, and the same in every call.
    #[inline]
    pub fn at(&mut self, offset: i64, cell_bytes: u64) -> &mut Cell {
        let index = (offset as u64 >> cell_bytes.trailing_zeros()) as usize;
        if index >= MAX_PACKED || offset as u64 & (cell_bytes - 1) != 0 {
            return self.scattered.entry(offset).or_default();
        }
        if index >= self.packed.len() {
            self.packed.resize((index + 1).next_multiple_of(256), Cell::default());
        }
        &mut self.packed[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Cell> {
        self.packed.iter().chain(self.scattered.values())
    }
}
