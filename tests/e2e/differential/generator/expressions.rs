//! Indices, conditions and values.

use super::*;

impl Generator {
    /// A number from 1 to one less than the group's size.
    pub(super) fn distance(&mut self) -> i32 {
        let any = self.random.between(1, self.threads - 1);
        self.random.pick([1, any, self.threads / 2])
    }

    /// An index into a tile that differs for each thread, unless it slips.
    pub(super) fn own_index(&mut self) -> E {
        if self.slips() {
            let distance = self.distance();
            let (arbitrary, loaded) = (self.arbitrary_index(), self.loaded_index());
            return self.random.pick([
                THREAD / 2,
                THREAD >> 1,
                THREAD & distance,
                THREAD % distance,
                THREAD.with(Min, distance),
                THREAD.with(Max, distance),
                THREAD * 2 % self.threads,
                THREAD ^ distance,
                THREAD + 1,
                E::from(self.threads) - THREAD,
                arbitrary,
                loaded,
            ]);
        }
        let index = self.permutation();
        self.perhaps_named(index)
    }

    fn permutation(&mut self) -> E {
        let threads = self.threads;
        let height = self.kernel.block[1];
        match self.random.between(0, 9) {
            0 => E::from(threads - 1) - THREAD,
            1 => (THREAD + self.distance()) % threads,
            2 if threads % 2 == 0 => {
                THREAD ^ self.random.between(1, (1 << threads.trailing_zeros()) - 1)
            }
            3 if threads % 5 != 0 => THREAD * 5 % threads,
            4 | 5 if height > 1 => X * height + Y,
            _ => THREAD,
        }
    }

    /// Any index into a tile, unless it slips.
    pub(super) fn any_index(&mut self) -> E {
        let (threads, distance) = (self.threads, self.distance());
        if self.slips() {
            let loaded = if self.has_host() { DATUM % threads } else { THREAD * 2 };
            let arbitrary = self.arithmetic(2);
            return self.random.pick([
                THREAD + distance,
                THREAD - 1,
                (THREAD + distance).with(Min, threads),
                (THREAD - distance) % threads,
                THREAD ^ distance,
                threads.into(),
                arbitrary,
                loaded,
            ]);
        }
        let index = match self.random.between(0, 11) {
            0 => distance.into(),
            1 => THREAD / 2,
            2 => (THREAD + distance).with(Min, threads - 1),
            3 => (THREAD - distance).with(Max, 0),
            4 | 5 => self.arbitrary_index(),
            6 if self.random.percent(50) => self.loaded_index(),
            7 | 8 => (THREAD + distance) % threads,
            9 => E::from(threads - 1) - THREAD,
            _ => self.permutation(),
        };
        self.perhaps_named(index)
    }

    fn loaded_index(&mut self) -> E {
        if self.has_host() { DATUM & (self.threads - 1) } else { self.arbitrary_index() }
    }

    /// Arithmetic that is brought into a tile's range.
    pub(super) fn arbitrary_index(&mut self) -> E {
        let (index, last) = (self.arithmetic(2), self.threads - 1);
        match self.random.between(0, 2) {
            0 => index & last,
            1 => index.with(Max, 0) % self.threads,
            _ => index.with(Max, 0).with(Min, last),
        }
    }

    fn arithmetic(&mut self, depth: u32) -> E {
        if depth == 0 {
            return match self.random.between(0, 7) {
                0 if self.has_host() => THREAD + GROUP,
                1 if self.has_host() => THREAD + E::Variable(SHIFT),
                2 | 3 if self.kernel.block[1] > 1 => self.random.pick([X, Y]),
                _ => THREAD,
            };
        }
        let left = self.arithmetic(depth - 1);
        let small = self.random.between(1, 5);
        let operator = self
            .random
            .pick([Add, Subtract, Multiply, Divide, Remainder, Xor, Mask, ShiftRight, Min, Max]);
        match operator {
            Multiply | Divide | ShiftRight => left.with(operator, small),
            Remainder => left % (small + self.distance()),
            _ if self.random.percent(25) => left.with(operator, self.arithmetic(depth - 1)),
            _ => left.with(operator, self.distance()),
        }
    }

    /// The index itself, a variable that holds it, or a helper's result.
    fn perhaps_named(&mut self, index: E) -> E {
        let form = self.random.between(0, 9);
        if form > 2 {
            return index;
        }
        let name = self.variable("j");
        if form > 0 {
            self.emit(Statement::Let(name, index));
        } else {
            let (at, by) = (self.variable("at"), self.variable("by"));
            let rotated = (E::Variable(at) + E::Variable(by)) % self.threads;
            let helper = self.helper("wrap", None, vec![at, by], Vec::new(), Some(rotated));
            let arguments = vec![index, self.distance().into()];
            self.emit(Statement::Call { helper, arguments, result: Some(name) });
        }
        E::Variable(name)
    }

    /// A value that mostly differs between threads, and is never a constant.
    pub(super) fn value(&mut self) -> E {
        let sum = E::Variable(SUM);
        match self.random.between(0, 5) {
            0 if self.has_host() => DATUM,
            1 if self.has_host() => GLOBAL * 3 + 1,
            2 if self.has_host() => sum + DATUM,
            3 => THREAD + self.random.between(1, 9),
            _ => sum,
        }
    }

    pub(super) fn uniform_value(&mut self) -> E {
        let constant = self.random.between(0, 9).into();
        if self.has_host() {
            self.random.pick([constant, GROUP, E::Variable(COUNT)])
        } else {
            constant
        }
    }

    /// Holds for every thread of the launch, though it may not look so.
    pub(super) fn true_condition(&mut self) -> E {
        match self.random.between(0, 3) {
            0 if self.has_host() => E::Variable(SHIFT).with(Equal, self.shift),
            1 if self.has_host() => E::Variable(COUNT).with(Greater, 0),
            2 if self.has_host() && !self.needs_guard => GLOBAL.with(Less, E::Variable(COUNT)),
            _ => THREAD.with(Less, self.threads),
        }
    }

    /// The same for all threads of a group.
    pub(super) fn uniform_condition(&mut self) -> E {
        if !self.has_host() {
            return THREAD.with(self.random.pick([Less, AtLeast]), self.threads);
        }
        let small = self.random.between(0, 2);
        let first = E::load(self.data(), 0);
        self.random.pick([
            GROUP.with(Equal, small),
            (GROUP % 2).with(Unequal, 0),
            (GLOBAL / self.threads).with(Greater, small),
            E::Variable(SHIFT).with(Unequal, small),
            E::Variable(COUNT).with(Greater, self.threads * small + 1),
            (E::Variable(COUNT) & 1).with(Equal, 0),
            first.with(Greater, 0),
        ])
    }

    /// Mostly differs between the threads of a group.
    pub(super) fn divergent_condition(&mut self) -> E {
        let comparison = self.random.pick([Less, AtMost, Greater, AtLeast, Equal, Unequal]);
        match self.random.between(0, 9) {
            0 if self.has_host() => DATUM.with(Greater, 0),
            1 | 2 if self.has_host() => {
                GLOBAL.with(self.random.pick([Less, AtLeast]), E::Variable(COUNT))
            }
            3 => (THREAD % 2).with(Equal, self.random.between(0, 1)),
            4 => self.arithmetic(1).with(comparison, self.distance()),
            5 => {
                let left = THREAD.with(comparison, self.distance());
                left.with(self.random.pick([And, Or]), self.divergent_condition())
            }
            _ => THREAD.with(comparison, self.distance()),
        }
    }

    pub(super) fn data(&self) -> ArrayId {
        self.kernel.arrays.iter().position(|array| array.name == DATA).unwrap()
    }

    /// `Less`, unless it slips.
    pub(super) fn less(&mut self) -> Operator {
        if self.slips() { AtMost } else { Less }
    }
}
