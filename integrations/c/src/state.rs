//! A script's whole state: hashes, snapshots, reloads and saves. On an error, none of these changes the script.

use std::ffi::c_void;

use abreast::Loss;

use crate::engine::Program;
use crate::error::{Error, Report, guard};
use crate::pointers::{borrow, free_handle, handle_out, hold, new_handle, null_argument, slice};
use crate::script::Script;
use crate::storage::{free_published, publish};

/// A copy of a script's state, in memory. Any thread may use it.
pub struct Snapshot(abreast::Snapshot);

/// Bytes that the host owns. A zero byte follows them, which the size does not count.
#[repr(C)]
pub struct Buffer {
    pub data: *const u8,
    pub size: usize,
}

impl Buffer {
    pub(crate) fn publish(bytes: &[u8]) -> *mut Self {
        publish(|storage| Self { data: storage.text(bytes).cast(), size: bytes.len() })
    }
}

/// Frees a buffer and its bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_buffer_free(buffer: *mut Buffer) {
    free_published(buffer);
}

/// Gives a number for the state, which is the same on every machine, tier and thread count.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_hash(script: *mut Script, hash: *mut u64) -> *mut Error {
    guard(|| {
        if hash.is_null() {
            return Err(null_argument("hash"));
        }
        hash.write(Script::with(script, |state| Ok(state.script.hash()?))?);
        Ok(())
    })
}

/// Copies the globals and all that they reach. What the host lends is not part of it.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_snapshot(script: *mut Script, snapshot: *mut *mut Snapshot) -> *mut Error {
    guard(|| {
        let snapshot = handle_out(snapshot, "snapshot")?;
        *snapshot = new_handle(Snapshot(Script::with(script, |state| Ok(state.script.snapshot()?))?));
        Ok(())
    })
}

/// Goes back to a snapshot of the same program, which can be used again.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_restore(script: *mut Script, snapshot: *const Snapshot) -> *mut Error {
    guard(|| Script::with(script, |state| Ok(state.script.restore(&borrow(snapshot, "snapshot")?.0)?)))
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn abreast_snapshot_free(snapshot: *mut Snapshot) {
    free_handle(snapshot);
}

/// Gives the losses to a host that has asked for them.
fn report(losses: &[Loss], out: Option<&mut *mut Report>) {
    if let Some(out) = out {
        *out = publish(|storage| Report::of_losses(storage, losses));
    }
}

/// Goes on with a new version of the program, and keeps the state. `losses`, which may be null, is given a note for
/// each thing that could not be kept.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_reload(
    script: *mut Script,
    program: *const Program,
    losses: *mut *mut Report,
) -> *mut Error {
    guard(|| {
        let out = handle_out(losses, "losses").ok();
        let Program { program, declared } = &*hold(program, "program")?;
        Script::with(script, |state| {
            report(&state.script.reload(program)?, out);
            state.declared = declared.clone();
            Ok(())
        })
    })
}

/// Writes the state as bytes, for another process, another machine or a later version of the script.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_save(script: *mut Script, save: *mut *mut Buffer) -> *mut Error {
    guard(|| {
        let save = handle_out(save, "save")?;
        *save = Buffer::publish(&Script::with(script, |state| Ok(state.script.save()?))?);
        Ok(())
    })
}

/// Takes the state of a save, whether or not the script has run. The bytes are not trusted: any that are not a save are
/// an error. `losses` is as for `abreast_script_reload`.
#[unsafe(no_mangle)]
#[must_use]
pub unsafe extern "C" fn abreast_script_load(
    script: *mut Script,
    data: *const c_void,
    size: usize,
    losses: *mut *mut Report,
) -> *mut Error {
    guard(|| {
        let out = handle_out(losses, "losses").ok();
        let bytes = slice(data.cast(), size, "data")?;
        report(&Script::with(script, |state| Ok(state.script.load(bytes)?))?, out);
        Ok(())
    })
}
