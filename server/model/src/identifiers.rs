//! Typed indices into the lists of a model or a trace.

/// Declares each identifier, and indexing by it.
#[macro_export]
macro_rules! identifiers {
    ($owner:ty: $($id:ident => $list:ident: $entity:ty,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl std::ops::Index<$id> for $owner {
            type Output = $entity;

            fn index(&self, id: $id) -> &$entity {
                &self.$list[id.0 as usize]
            }
        }

        impl std::ops::IndexMut<$id> for $owner {
            fn index_mut(&mut self, id: $id) -> &mut $entity {
                &mut self.$list[id.0 as usize]
            }
        }
    )*};
}
