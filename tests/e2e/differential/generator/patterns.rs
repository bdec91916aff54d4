//! What kernels commonly do with memory.

use super::*;

impl Generator {
    pub(super) fn pattern(&mut self) {
        match self.random.between(0, if self.has_host() { 20 } else { 14 }) {
            0..=2 => self.exchange(),
            3 => self.reduction(),
            4 => self.scan(),
            5 | 6 => self.rounds(),
            7 => self.strided_fill(),
            8 => self.broadcast(),
            9 => self.same_value(),
            10 => self.interleaving(),
            11 => self.private_table(),
            12 => self.histogram(),
            13 | 14 => self.arbitrary_accesses(),
            15 => self.excluded_by_argument(),
            16 | 17 => self.global_exchange(),
            18 => self.global_counter(),
            19 => self.group_result(),
            _ => self.stencil(),
        }
    }

    fn exchange(&mut self) {
        let tile = self.tile();
        self.exchange_through(tile);
    }

    fn exchange_through(&mut self, tile: ArrayId) {
        let index = self.own_index();
        self.store_any(tile, index);
        self.barrier(Space::Shared);
        let index = self.any_index();
        self.read(tile, index);
    }

    fn filled_tile(&mut self) -> ArrayId {
        let tile = self.tile();
        self.store_any(tile, THREAD);
        self.barrier(Space::Shared);
        tile
    }

    fn reduction(&mut self) {
        let (tile, threads) = (self.filled_tile(), self.threads);
        let half = (threads as u32).next_power_of_two() as i32 / 2;
        let step = self.random.pick([(ShiftRight, 1), (Divide, 2)]);
        self.repeat(half, (Greater, 0), step, |this, stride| {
            let partner = THREAD + stride.clone();
            let mut active = THREAD.with(this.less(), stride);
            if half * 2 != threads && !this.slips() {
                active = active.with(And, partner.clone().with(Less, threads));
            }
            let update = Statement::Update(tile, THREAD, E::load(tile, partner));
            this.when(active, |this| this.emit(update));
            this.barrier(Space::Shared);
        });
        self.read(tile, 0.into());
    }

    fn scan(&mut self) {
        let tile = self.filled_tile();
        self.repeat(1, (Less, self.threads), (Multiply, 2), |this, stride| {
            let first = if this.slips() { stride.clone() - 1 } else { stride.clone() };
            this.when(THREAD.with(AtLeast, first), |this| this.read(tile, THREAD - stride));
            this.barrier(Space::Shared);
            this.store(tile, THREAD, E::Variable(SUM));
            this.barrier(Space::Shared);
        });
    }

    fn rounds(&mut self) {
        let tile = self.tile();
        let rounds = self.random.between(1, 6);
        let bound = if self.slips() { THREAD % 2 + rounds } else { rounds.into() };
        self.repeat(0, (Less, bound), (Add, 1), |this, round| {
            if this.random.percent(50) {
                this.leave_round(round.clone());
            }
            this.exchange_through(tile);
            // Leaving here passes over the barrier that ends the round.
            if this.slips() {
                this.leave_round(round);
            }
            this.barrier(Space::Shared);
        });
    }

    fn leave_round(&mut self, round: E) {
        let which = if self.slips() { THREAD % 3 } else { self.random.between(0, 3).into() };
        let jump = self.random.pick([Statement::Break, Statement::Continue]);
        self.when(round.with(Equal, which), |this| this.emit(jump));
    }

    fn strided_fill(&mut self) {
        let length = self.random.between(self.threads, 3 * self.threads);
        let array = self.shared(length);
        let (less, step) = (self.less(), self.threads - i32::from(self.slips()));
        self.repeat(THREAD, (less, length), (Add, step), |this, at| this.store_any(array, at));
        self.barrier(Space::Shared);
        let index = self.any_index() + self.random.between(0, length - self.threads);
        self.read(array, index);
    }

    /// Holds for one thread of each group, unless it slips.
    fn leader(&mut self) -> E {
        let leader = self.random.pick([0, 0, self.threads - 1]);
        if !self.slips() {
            return THREAD.with(Equal, leader);
        }
        match self.random.between(0, 2) {
            0 if self.kernel.block[1] > 1 => X.with(Equal, 0),
            1 => (THREAD % 32).with(Equal, 0),
            _ => self.divergent_condition(),
        }
    }

    fn broadcast(&mut self) {
        let (cell, leader) = (self.shared(1), self.leader());
        self.when(leader, |this| this.store_any(cell, 0.into()));
        self.barrier(Space::Shared);
        self.read(cell, 0.into());
    }

    /// Several threads store one value, which needs no barrier.
    fn same_value(&mut self) {
        let tile = self.shared(self.threads);
        let index = self.random.pick([0.into(), THREAD / 2, THREAD & 1]);
        let uniform = self.uniform_value();
        let value =
            if self.slips() { self.value() } else { self.random.pick([uniform, index.clone()]) };
        self.store(tile, index.clone(), value);
        if self.random.percent(50) {
            self.barrier(Space::Shared);
        }
        self.read(tile, index);
    }

    /// Each thread has two elements to itself.
    fn interleaving(&mut self) {
        let threads = self.threads;
        let array = self.shared(2 * threads);
        let error = if self.slips() { self.random.pick([-1, 1]) } else { 0 };
        let (first, second) = self.random.pick([
            (THREAD * 2, THREAD * 2 + (1 + error)),
            (THREAD, THREAD + (threads + error)),
            (THREAD, E::from(2 * threads - 1 + error) - THREAD),
        ]);
        self.store_any(array, first.clone());
        self.store_any(array, second.clone());
        let index = self.random.pick([first, second]);
        self.read(array, index);
    }

    fn private_table(&mut self) {
        let length = self.random.between(2, 7);
        let table = self.array("p", Space::Private, length);
        let less = self.less();
        self.repeat(0, (less, length), (Add, 1), |this, at| this.store_any(table, at));
        let end = length + i32::from(self.slips());
        match self.random.between(0, 2) {
            0 => self.read(table, THREAD % end),
            1 => self.when(THREAD.with(Less, end), |this| this.read(table, THREAD)),
            _ => self.repeat(0, (Less, 8), (Add, 1), |this, at| {
                let jump = this.random.pick([Statement::Break, Statement::Continue]);
                let index = at + THREAD % 2;
                this.when(index.clone().with(AtLeast, end), |this| this.emit(jump));
                this.read(table, index);
            }),
        }
    }

    /// The bins are never read, as gpulint takes a plain read beside atomics to be meant.
    fn histogram(&mut self) {
        let length = self.random.between(1, self.threads.min(8));
        let (bins, less) = (self.shared(length), self.less());
        self.when(THREAD.with(less, length), |this| this.store(bins, THREAD, 0.into()));
        self.barrier(Space::Shared);
        let (index, value) = (self.any_index() % length, self.value());
        self.emit(Statement::AtomicAdd(bins, index, value));
    }

    /// Accesses under conditions, which collide or not by chance.
    fn arbitrary_accesses(&mut self) {
        let tile = self.filled_tile();
        let writer = self.random.between(0, self.threads - 1);
        let (writers, index) = if self.random.percent(60) {
            (THREAD.with(Equal, writer), self.arbitrary_index())
        } else {
            (self.divergent_condition(), self.own_index())
        };
        self.when(writers, |this| this.store_any(tile, index));
        let (readers, index) = (self.divergent_condition(), self.arbitrary_index());
        self.when(readers, |this| this.read(tile, index));
    }

    /// A race that needs another value of the argument than the condition lets through.
    fn excluded_by_argument(&mut self) {
        let (tile, shift) = (self.tile(), E::Variable(SHIFT));
        let allowed = if self.slips() { self.shift } else { 0 };
        let partner =
            self.random.pick([THREAD ^ shift.clone(), (THREAD + shift.clone()) % self.threads]);
        let accesses = |this: &mut Self| {
            this.store_any(tile, THREAD);
            this.read(tile, partner);
        };
        if self.random.percent(50) {
            self.when(shift.with(Equal, allowed), accesses);
        } else {
            self.when(shift.with(Unequal, allowed), |this| this.emit(Statement::Return));
            accesses(self);
        }
    }

    /// Each group has a slice of a buffer.
    fn global_exchange(&mut self) {
        let threads = self.threads;
        let work = self.array("work", Space::Global, E::Variable(GROUPS) * threads);
        let start = GROUP * (threads - i32::from(self.slips()));
        let index = start.clone() + self.own_index();
        self.store_any(work, index);
        self.barrier(Space::Global);
        let index = if self.slips() { (GLOBAL - 1).with(Max, 0) } else { start + self.any_index() };
        self.read(work, index);
    }

    fn global_counter(&mut self) {
        let length = self.random.between(1, 4);
        let totals = self.array("totals", Space::Global, length);
        if self.slips() {
            self.when(GLOBAL.with(Equal, 0), |this| this.store(totals, 0.into(), 0.into()));
            self.barrier(Space::Global);
        }
        let index = self.random.pick([0.into(), THREAD % length, GROUP % length]);
        let add = if self.slips() { Statement::Update } else { Statement::AtomicAdd };
        let value = self.value();
        self.emit(add(totals, index, value));
    }

    fn group_result(&mut self) {
        let (sums, leader) =
            (self.array("sums", Space::Global, E::Variable(GROUPS)), self.leader());
        let index =
            if self.slips() { self.random.pick([0.into(), GROUP / 2, GROUP + 1]) } else { GROUP };
        self.when(leader, |this| this.store_any(sums, index));
    }

    fn stencil(&mut self) {
        let (data, reach) = (self.data(), self.random.between(1, 2));
        let after_start = GLOBAL.with(AtLeast, reach - i32::from(self.slips()));
        let before_end = (GLOBAL + reach).with(self.less(), E::Variable(COUNT));
        let join = if self.slips() { Or } else { And };
        self.when(after_start.with(join, before_end), |this| {
            this.accumulate(E::load(data, GLOBAL - reach) + E::load(data, GLOBAL + reach));
        });
    }

    /// Stores each thread's sum.
    pub(super) fn output(&mut self) {
        let count = || E::Variable(COUNT);
        let out = self.array("out", Space::Global, count());
        let (mut index, mut less) =
            (self.random.pick([GLOBAL, GLOBAL, count() - 1 - GLOBAL]), Less);
        let mut is_guarded = self.needs_guard || self.random.percent(30);
        if self.slips() {
            match self.random.between(0, 4) {
                0 | 1 if self.needs_guard => is_guarded = false,
                2 if self.needs_guard => less = AtMost,
                _ => index = self.random.pick([THREAD, GLOBAL + 1, GLOBAL / 2, GROUP + THREAD]),
            }
        }
        let write = self.random.pick([Statement::Store, Statement::Store, Statement::Update]);
        let value = E::Variable(SUM) + DATUM;
        match self.random.between(0, 3) {
            _ if !is_guarded => self.emit(write(out, index, value)),
            0 => {
                let outside = GLOBAL.with(if less == Less { AtLeast } else { Greater }, count());
                self.when(outside, |this| this.emit(Statement::Return));
                self.emit(write(out, index, value));
            }
            1 => {
                let groups = E::Builtin(Builtin::GridSize, 0) * E::Builtin(Builtin::GridSize, 1);
                let stride = self.variable("stride");
                let step = if self.slips() { self.threads.into() } else { groups * self.threads };
                self.emit(Statement::Let(stride, step));
                let step = (Add, E::Variable(stride));
                self.repeat(GLOBAL, (less, count()), step, |this, at| {
                    this.emit(write(out, at, value))
                });
            }
            _ => self.when(GLOBAL.with(less, count()), |this| this.emit(write(out, index, value))),
        }
    }
}
