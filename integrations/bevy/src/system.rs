//! Systems that call a script's function once for each table that their query matches.

use abreast::{FromScript, Function, Output, Script};
use bevy_ecs::message::{Message, MessageWriter};
use bevy_ecs::query::{ArchetypeFilter, QueryFilter};
use bevy_ecs::system::{Query, ResMut};

use crate::{Columns, Scripting};

/// A system for the script's `void name(array<A>& a, const array<B>& b)`, given `D = (&mut A, &B)` and a filter or `()`.
///
/// A `&mut` column is marked as changed only if the function may write it. An error is logged, and the game goes on.
pub fn script_system<D: Columns, F: QueryFilter + ArchetypeFilter + 'static>(
    name: &str,
) -> impl FnMut(ResMut<Scripting>, Query<D, F>) + use<D, F> {
    let mut caller = Caller::<D, ()>::new(name);
    move |mut scripting, mut query| caller.run(&mut scripting, &mut query, drop)
}

/// The same for a function that returns an `array<M>`, whose elements are written as messages.
pub fn script_system_with_messages<D: Columns, F: QueryFilter + ArchetypeFilter + 'static, M: Message + FromScript>(
    name: &str,
) -> impl FnMut(ResMut<Scripting>, Query<D, F>, MessageWriter<M>) + use<D, F, M> {
    let mut caller = Caller::<D, Vec<M>>::new(name);
    move |mut scripting, mut query, mut writer| {
        caller.run(&mut scripting, &mut query, |messages| _ = writer.write_batch(messages))
    }
}

struct Caller<D: Columns, R> {
    name: String,
    function: Option<Function<D::Lent, R>>,
    /// An error that comes with every frame is logged once.
    last_error: Option<String>,
}

impl<D: Columns, R: Output> Caller<D, R> {
    fn new(name: &str) -> Self {
        Self { name: name.to_owned(), function: None, last_error: None }
    }

    fn run<F: QueryFilter + ArchetypeFilter>(
        &mut self,
        scripting: &mut Scripting,
        query: &mut Query<D, F>,
        take: impl FnMut(R),
    ) {
        let error =
            scripting.script().and_then(|script| self.call(script, query, take).err()).map(|error| error.to_string());
        if self.function.is_some() && !scripting.needed.contains(&self.name) {
            scripting.needed.insert(self.name.clone());
        }
        if let Some(error) = error.as_ref().filter(|_| error != self.last_error) {
            log::error!("the script's system '{}' failed: {error}", self.name);
        }
        self.last_error = error;
    }

    fn call<F: QueryFilter + ArchetypeFilter>(
        &mut self,
        script: &mut Script,
        query: &mut Query<D, F>,
        mut take: impl FnMut(R),
    ) -> Result<(), Box<dyn std::error::Error>> {
        let function = match &mut self.function {
            Some(known) => known,
            unknown => unknown.insert(script.function(&self.name)?),
        };
        let (writes, mut outcome) = (function.writes(script)?, Ok(()));
        for mut table in query.contiguous_iter_mut()? {
            outcome = outcome.and(function.call(script, D::lend(&mut table, &writes)).map(&mut take));
        }
        Ok(outcome?)
    }
}
