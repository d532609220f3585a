//! What lies inside an object. For a suspended coroutine, that depends on where it stands.

use abreast_compiler::ir::coroutine::{DONE, HAS_VALUE, STATE, VALUE};
use abreast_compiler::types::TypeId;

use crate::execute::Executable;
use crate::value::{Place, Typed};

/// `None` if the object is no coroutine's frame. The state and the flag for a value come first.
///
/// It is an error if the frame pins a container, which only its own script can let go of.
#[expect(unsafe_op_in_unsafe_fn, reason = "it has the value layer's contract")]
pub(super) unsafe fn frame_parts(executable: &Executable, object: Place) -> Option<Result<Vec<Place>, String>> {
    let module = &executable.program.module;
    let frame = module.functions[*executable.resumers.get(&module.types.class_of(object.ty)?)?].resumes.as_ref()?;
    let at = |offset: u32| object.address.offset(offset.into());
    let mut parts = vec![(STATE, TypeId::INT), (HAS_VALUE, TypeId::INT)];
    parts.extend((at(HAS_VALUE).read::<u64>() != 0).then_some((VALUE, frame.yields)));
    let state = at(STATE).read::<u64>();
    match frame.states.get(state as usize) {
        Some(locals) => parts.extend(locals),
        None if state as i64 == DONE => {}
        None => return Some(Err(pinning(executable, object.ty))),
    }
    if parts.iter().any(|&(offset, ty)| ty == TypeId::VOID && at(offset).read::<u64>() != 0) {
        return Some(Err(pinning(executable, object.ty)));
    }
    Some(Ok(parts.into_iter().filter(|part| part.1 != TypeId::VOID).map(|(offset, ty)| at(offset).typed(ty)).collect()))
}

pub(super) fn coroutine_name(executable: &Executable, frame: TypeId) -> &str {
    let resumer = executable.program.module.types.class_of(frame).and_then(|class| executable.resumers.get(&class));
    resumer.map_or("", |&function| &executable.program.module.functions[function].name)
}

fn pinning(executable: &Executable, frame: TypeId) -> String {
    let name = coroutine_name(executable, frame);
    format!("the coroutine '{name}' is suspended in a loop over values with destructors, so its state cannot be read")
}
