//! Fields and globals that are acquired together, of which the code that releases them forgets one.

use super::facts::Fate;
use super::renewal::Acquirer;
use super::summaries::Summaries;
use super::{Acquisition, Leak, Loss, host_functions};
use gpulint_library::ClassTraits;
use gpulint_model::{
    Expr, ExprKind, FunctionId, Model, RecordId, Specifiers, Storage, Type, VariableId, typing,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Member {
    Global(VariableId),
    /// Of any object of the record.
    Field(RecordId, SmolStr),
}

impl Member {
    /// An array, or a table of handles, stands for its elements.
    pub fn of(model: &Model, expr: &Expr) -> Option<Self> {
        match &expr.kind {
            _ if expr.ty.scalar().is_arithmetic() => None,
            &ExprKind::Variable(id)
                if model[id].function.is_none() && model[id].storage == Storage::Static =>
            {
                Some(Self::Global(id))
            }
            ExprKind::Field(object, name) if let Type::Record(record) = object.ty => {
                let has_field = |id: &RecordId| model[*id].fields.iter().any(|it| it.name == *name);
                let declaring = model.lineage(record).into_iter().find(has_field);
                Some(Self::Field(declaring.unwrap_or(record), name.clone()))
            }
            ExprKind::Index(table, _)
                if matches!(table.ty, Type::Array(..)) || holds_handles(&table.ty) =>
            {
                Self::of(model, table)
            }
            _ => None,
        }
    }

    fn name<'a>(&'a self, model: &'a Model) -> &'a str {
        match self {
            Self::Global(id) => &model[*id].name,
            Self::Field(_, name) => name,
        }
    }

    fn owner(&self) -> Option<RecordId> {
        if let Self::Field(record, _) = self { Some(*record) } else { None }
    }
}

/// Whether it is a pointer to pointers or handles, or a vector of them.
pub fn holds_handles(table: &Type) -> bool {
    let element = typing::of_element(table);
    (matches!(element, Type::Pointer(..)) || element.is_class(ClassTraits::RAW_HANDLE))
        && table.library_name().is_none_or(|it| it == "std::vector")
}

/// Whether another file may release a field or a global of this name.
pub type Releases<'r> = &'r dyn Fn(&str) -> bool;

/// Whether this file may.
pub fn may_release_member(model: &Model, text: &str, name: &str) -> bool {
    let mut summaries = Summaries::new(&|_| None);
    for (id, _) in host_functions(model).filter(|(_, it)| text[it.span.range()].contains(name)) {
        summaries.of(model, id);
    }
    let members = summaries.members;
    let cleaners = members.cleaners(model);
    members.may_hide(model, text, name)
        || members
            .fates
            .keys()
            .any(|it| it.name(model) == name && members.is_settled(it, &cleaners))
}

#[derive(Default)]
pub struct Members {
    acquired: FxHashMap<FunctionId, Vec<(Member, Acquisition)>>,
    /// What each function does with each.
    fates: FxHashMap<Member, FxHashMap<FunctionId, Fate>>,
    /// The functions that release or free anything.
    pub releasers: FxHashSet<FunctionId>,
    pub unfollowed: Vec<FunctionId>,
}

impl Members {
    pub fn has_acquisitions(&self) -> bool {
        !self.acquired.is_empty()
    }

    pub fn acquire(&mut self, member: Member, function: FunctionId, acquisition: Acquisition) {
        let all = self.acquired.entry(function).or_default();
        if all.iter().all(|it| it.0 != member) {
            all.push((member, acquisition));
        }
    }

    pub fn settle(&mut self, member: &Member, function: FunctionId, fate: Fate) {
        if !fate.is_empty() {
            *self.fates.entry(member.clone()).or_default().entry(function).or_default() |= fate;
        }
    }

    fn released_by(&self, member: &Member) -> impl Iterator<Item = FunctionId> {
        let fates = self.fates.get(member).into_iter().flatten();
        fates.filter(|it| it.1.contains(Fate::RELEASED)).map(|it| *it.0)
    }

    /// The destructors, the functions that release a member, and all that those call.
    fn cleaners(&self, model: &Model) -> FxHashSet<FunctionId> {
        let destructors = model.functions().filter(|(_, it)| it.is_destructor()).map(|it| it.0);
        with_callees(
            model,
            destructors.chain(self.fates.keys().flat_map(|it| self.released_by(it))),
        )
    }

    /// A call that is given a member among other things only uses it, except during a clean-up.
    fn is_settled(&self, member: &Member, cleaners: &FxHashSet<FunctionId>) -> bool {
        let mut fates = self.fates.get(member).into_iter().flatten();
        fates.any(|(function, &fate)| fate != Fate::LENT || cleaners.contains(function))
    }

    fn may_hide(&self, model: &Model, text: &str, name: &str) -> bool {
        self.unfollowed.iter().any(|&it| text[model[it].span.range()].contains(name))
    }

    /// A destructor that frees anything has to release all. Another function shows that it is a
    /// clean-up by releasing at least half of what goes together.
    fn teardown(
        &self,
        model: &Model,
        member: &Member,
        fellows: &FxHashSet<&Member>,
        acquirer: FunctionId,
    ) -> Option<FunctionId> {
        let mut counts = FxHashMap::<FunctionId, usize>::default();
        let releasers = fellows.iter().flat_map(|it| self.released_by(it));
        releasers.for_each(|it| *counts.entry(it).or_default() += 1);
        counts.retain(|&id, count| id != acquirer && 2 * *count >= fellows.len());
        counts.into_keys().min().or_else(|| {
            let (destructor, _) = model
                .functions()
                .find(|(_, it)| it.is_destructor() && it.record == member.owner())?;
            let called = with_callees(model, [destructor]);
            // Its own method in another file, or an override, may do the rest.
            let classes = model.lineage(member.owner()?);
            let is_whole = called.iter().filter(|&&it| it != destructor).all(|&it| {
                let method = &model[it];
                method.record.is_none_or(|it| !classes.contains(&it))
                    || method.body.is_some() && !method.specifiers.contains(Specifiers::VIRTUAL)
            });
            (is_whole && !called.is_disjoint(&self.releasers)).then_some(destructor)
        })
    }

    pub fn forgotten(&self, model: &Model, text: &str, elsewhere: Releases) -> Vec<Leak> {
        let (mut leaks, mut of_records) = (Vec::new(), FxHashMap::<_, FxHashSet<_>>::default());
        for (member, _) in self.acquired.values().flatten() {
            of_records.entry(member.owner()).or_default().insert(member);
        }
        let cleaners = std::cell::LazyCell::new(|| self.cleaners(model));
        for (&function, all) in &self.acquired {
            let together: FxHashSet<_> = all.iter().map(|it| &it.0).collect();
            for (member, acquired) in all.iter().filter(|it| !self.is_settled(&it.0, &cleaners)) {
                // A record's fields go together wherever each is acquired.
                let of_record = member.owner().map(|it| &of_records[&Some(it)]);
                let mut groups = of_record.into_iter().chain([&together]);
                let name = member.name(model);
                let teardown = groups
                    .find_map(|it| self.teardown(model, member, it, function))
                    .filter(|_| !self.may_hide(model, text, name) && !elsewhere(name));
                leaks.extend(teardown.map(|it| Leak {
                    function,
                    acquired: *acquired,
                    how: Loss::Forgotten(model[it].name_span),
                }));
            }
        }
        leaks.sort_by_key(|it| it.acquired.call);
        leaks
    }

    /// A function is meant to run again if it releases a fellow first, or grows by a stored size.
    pub fn renewed(&self, model: &Model) -> Vec<Leak> {
        let mut leaks = Vec::new();
        for (&function, all) in &self.acquired {
            let (acquirer, called) =
                (Acquirer { model, function }, with_callees(model, [function]));
            let is_released_in = |member, functions: &FxHashSet<_>| {
                self.released_by(member).any(|it| functions.contains(&it))
            };
            // Its own method in another file may release it, and so may a caller.
            let is_unseen = |&id: &FunctionId| {
                model[id].body.is_none()
                    && model[id].record.is_some()
                    && model[id].record == model[function].record
            };
            let around = std::cell::LazyCell::new(|| {
                let callers = model
                    .functions()
                    .filter(|(_, it)| it.edges.iter().any(|it| it.callee == function));
                with_callees(model, callers.map(|it| it.0).chain([function]))
            });
            for (member, acquired) in all.iter().filter(|_| !called.iter().any(is_unseen)) {
                let fellow = || {
                    (!acquirer.tests_own_state(acquired.call)).then_some(())?;
                    all.iter().find(|(other, own)| {
                        is_released_in(other, &called)
                            && other.owner() == member.owner()
                            && !acquirer.overwrites(other, own)
                            // One with a clean-up of its own is released between the calls.
                            && self.released_by(member).all(|id| self.released_by(other).any(|it| it == id))
                            && acquirer.runs_with(acquired.call, own.call)
                    })
                };
                let mut fates = self.fates.get(member).into_iter().flatten();
                let is_kept = fates.any(|(id, it)| called.contains(id) && it.contains(Fate::KEPT));
                if self.released_by(member).next().is_some()
                    && !is_kept
                    && acquirer.overwrites(member, acquired)
                    && let Some(shown) =
                        acquirer.test_of_capacity(acquired.call).or_else(|| Some(fellow()?.1.call))
                    && !is_released_in(member, &around)
                {
                    leaks.push(Leak { function, acquired: *acquired, how: Loss::Renewed(shown) });
                    break;
                }
            }
        }
        leaks.sort_by_key(|it| it.acquired.call);
        leaks
    }
}

fn with_callees(
    model: &Model,
    roots: impl IntoIterator<Item = FunctionId>,
) -> FxHashSet<FunctionId> {
    let (mut all, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        if all.insert(id) {
            pending.extend(model[id].edges.iter().map(|it| it.callee));
        }
    }
    all
}
