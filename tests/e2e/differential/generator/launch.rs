//! Blocks, grids and the sizes that a host derives from its input.

use super::*;

const MOST_GROUPS: i32 = 4;
/// Every input is run, so there are few.
const MOST_INPUTS: i32 = 16;

pub fn block(random: &mut Random) -> [i32; 2] {
    match random.between(0, 9) {
        0..=4 => [random.pick([2, 4, 8, 16, 32, 32, 64, 64, 96]), 1],
        5 | 6 => [random.between(2, 96), 1],
        _ => [random.pick([2, 3, 4, 8, 16]), random.pick([2, 3, 4, 6])],
    }
}

impl Generator {
    pub(super) fn host(&mut self) -> Host {
        let threads = self.threads;
        let groups = self.random.between(1, MOST_GROUPS);
        let total = groups * threads;
        let n = || E::Variable(INPUT);
        let rounded_up =
            self.random.pick([(n() + (threads - 1)) / threads, (n() - 1) / threads + 1]);
        let mut grid = [E::Variable(GROUPS), 1.into()];
        let (mut input, mut multiple) = (None, 1);
        let (groups, count) = match self.random.between(0, 19) {
            0..=3 => {
                let most = (total + self.random.between(0, 8)).min(MOST_GROUPS * threads);
                input = Some((most - MOST_INPUTS + 1).max(1)..=most);
                self.needs_guard = true;
                (rounded_up, n())
            }
            4 => {
                input = Some(1..=MOST_GROUPS);
                (n(), n() * threads)
            }
            5 => {
                input = Some(1..=MOST_GROUPS * threads);
                multiple = threads;
                (rounded_up, n())
            }
            6 => {
                input = Some(total..=total + (threads - 1).min(MOST_INPUTS));
                (n() / threads, n())
            }
            7..=9 => {
                self.needs_guard = true;
                (groups.into(), (total - self.random.between(1, threads - 1)).into())
            }
            10..=12 if groups % 2 == 0 => {
                grid = [(groups / 2).into(), 2.into()];
                (groups.into(), total.into())
            }
            _ => (groups.into(), total.into()),
        };
        let definitions = vec![(GROUPS, groups), (COUNT, count), (SHIFT, self.shift.into())];
        Host { input, multiple, definitions, grid }
    }
}
