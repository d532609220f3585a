//! `abreast fmt`.

use std::io::Write;
use std::path::Path;

use abreast::LoadError;

use crate::options::Fmt;
use crate::{NOT_LOADED, RUN_FAILED, STDIN, report, scripts, write_out};

pub fn format(options: &Fmt) -> u8 {
    let finished = |outcome: Result<u8, LoadError>| outcome.unwrap_or_else(|error| report::load_error(&error));
    if options.paths == [Path::new("-")] {
        return finished(format_input(options));
    }
    let statuses =
        scripts::under(&options.paths).map(|file| finished(file.and_then(|file| format_file(&file, options))));
    statuses.max().unwrap_or(0)
}

fn format_input(options: &Fmt) -> Result<u8, LoadError> {
    let text = std::io::read_to_string(std::io::stdin());
    let text = text.map_err(|cause| scripts::unreadable(Path::new("standard input"), cause))?;
    let formatted = abreast_tools::format::format(STDIN, &text)?;
    Ok(match options.check {
        true if formatted == text => 0,
        true => name_unformatted(STDIN),
        false => write_out(&formatted),
    })
}

fn format_file(file: &Path, options: &Fmt) -> Result<u8, LoadError> {
    let name = file.display().to_string();
    let text = std::fs::read_to_string(file).map_err(|cause| scripts::unreadable(file, cause))?;
    let formatted = abreast_tools::format::format(&name, &text)?;
    if formatted == text {
        return Ok(0);
    }
    if options.check {
        return Ok(name_unformatted(&name));
    }
    if let Err(error) = replace(file, &formatted) {
        report::say(format_args!("error: cannot write {name}: {error}"));
        return Ok(NOT_LOADED);
    }
    Ok(0)
}

fn name_unformatted(name: &str) -> u8 {
    write_out(&format!("{name}\n"));
    RUN_FAILED
}

/// Whatever happens, the file holds either all of its old text or all of the new. A link stays a link.
fn replace(file: &Path, text: &str) -> std::io::Result<()> {
    let file = file.canonicalize()?;
    let old = file.metadata()?;
    let permissions = old.permissions();
    if permissions.readonly() {
        return Err(std::io::ErrorKind::PermissionDenied.into());
    }
    let mut new = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    new.write_all(text.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away. For anyone else it becomes their own, as in an editor.
        _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
    }
    new.as_file().set_permissions(permissions)?;
    new.as_file().sync_all()?;
    new.persist(&file)?;
    Ok(())
}
