//! A query's columns, as the arguments of a script's function.

use abreast::{Argument, Arguments};
use bevy_ecs::component::{Component, Mutable};
use bevy_ecs::entity::Entity;
use bevy_ecs::query::ContiguousQueryData;

use crate::EntityId;

/// `Entity`, or `&T` or `&mut T` for a component that is a declared plain struct and is stored in tables.
pub trait Column: ContiguousQueryData + 'static {
    #[doc(hidden)]
    type Lent: Argument + 'static;
    /// Marks the column as changed if it is to be written.
    #[doc(hidden)]
    fn lend<'a>(column: &'a mut Self::Contiguous<'_, '_>, is_written: bool) -> <Self::Lent as Argument>::Passed<'a>;
}

impl Column for Entity {
    type Lent = Vec<EntityId>;

    fn lend<'a>(column: &'a mut Self::Contiguous<'_, '_>, _: bool) -> <Self::Lent as Argument>::Passed<'a> {
        column.iter().copied().map(EntityId::from).collect()
    }
}

impl<T: Component + Copy> Column for &'static T {
    type Lent = &'static [T];

    fn lend<'a>(column: &'a mut Self::Contiguous<'_, '_>, _: bool) -> &'a [T] {
        column
    }
}

impl<T: Component<Mutability = Mutable> + Copy> Column for &'static mut T {
    type Lent = &'static mut [T];

    fn lend<'a>(column: &'a mut Self::Contiguous<'_, '_>, is_written: bool) -> &'a mut [T] {
        if is_written {
            column.mark_all_as_changed();
        }
        column.bypass_change_detection()
    }
}

/// A tuple of up to six [`Column`]s.
pub trait Columns: ContiguousQueryData + 'static {
    #[doc(hidden)]
    type Lent: Arguments + 'static;
    #[doc(hidden)]
    fn lend<'a>(table: &'a mut Self::Contiguous<'_, '_>, writes: &[bool]) -> <Self::Lent as Arguments>::Passed<'a>;
}

macro_rules! tuples {
    ($(($($column:ident $at:tt)*))*) => {$(
        impl<$($column: Column),*> Columns for ($($column,)*) {
            type Lent = ($($column::Lent,)*);

            fn lend<'a>(table: &'a mut Self::Contiguous<'_, '_>, writes: &[bool]) -> <Self::Lent as Arguments>::Passed<'a> {
                ($($column::lend(&mut table.$at, writes[$at]),)*)
            }
        }
    )*};
}

tuples!((A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
