//! What messages say about a suspended coroutine.

use abreast_compiler::types::TypeId;

use crate::execute::Executable;

pub fn coroutine_name(executable: &Executable, frame: TypeId) -> &str {
    let resumer = executable.program.module.types.class_of(frame).and_then(|class| executable.resumers.get(&class));
    resumer.map_or("", |&function| &executable.program.module.functions[function].name)
}

/// Why a frame is not readable between calls: it pins a container, which only its own script can let go of.
pub fn pinning(executable: &Executable, frame: TypeId) -> String {
    let name = coroutine_name(executable, frame);
    format!("the coroutine '{name}' is suspended in a loop over values with destructors, so its state cannot be read")
}
