//! `abreast fmt`, as it treats files. The style itself is tested in `tools/tests`.

use crate::{abreast, abreast_in, folder_with};

#[test]
fn a_check_names_what_formatting_then_changes() {
    let folder = folder_with(&[("a.ab", b"int  x=1;"), ("b.ab", b"int y = 2;\n"), ("c.txt", b"int  z;")]);
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let ended = abreast_in(folder.path(), &["fmt", "--check"], "");
    assert_eq!((ended.status, ended.output.as_str(), read("a.ab").as_str()), (1, "a.ab\n", "int  x=1;"));
    assert_eq!(abreast_in(folder.path(), &["fmt"], "").status, 0);
    assert_eq!([read("a.ab"), read("c.txt")], ["int x = 1;\n", "int  z;"]);
    assert_eq!(abreast_in(folder.path(), &["fmt", "--check", "."], "").status, 0);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    let files: [(&str, &[u8]); 3] = [("a.ab", b"int  x=;"), ("b.ab", b"f( \"\xE9\" );"), ("c.ab", b"f( );")];
    let folder = folder_with(&files);
    let ended = abreast_in(folder.path(), &["fmt"], "");
    assert!(ended.status == 2 && ended.errors.contains("a.ab:1:8") && ended.errors.contains("cannot read b.ab"));
    let texts = files.map(|(name, _)| std::fs::read(folder.path().join(name)).unwrap());
    assert_eq!(texts, [files[0].1, files[1].1, b"f();\n"]);
}

#[test]
fn standard_input_goes_to_standard_output_with_its_line_ends() {
    assert_eq!(abreast(&["fmt", "-"], "\u{feff}f( 'a' );\r\ng( \"é\" );").output, "\u{feff}f('a');\r\ng(\"é\");\r\n");
    assert_eq!(abreast(&["fmt", "-"], " \n").output, "");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = folder_with(&[("tool", b"#!/usr/bin/env abreast\nf( );")]);
    let (tool, link) = (folder.path().join("tool"), folder.path().join("link.ab"));
    std::fs::set_permissions(&tool, PermissionsExt::from_mode(0o755)).unwrap();
    symlink(&tool, &link).unwrap();
    abreast_in(folder.path(), &["fmt", "link.ab"], "");
    assert_eq!(std::fs::read_to_string(&tool).unwrap(), "#!/usr/bin/env abreast\nf();\n");
    assert!(link.is_symlink() && tool.metadata().unwrap().permissions().mode() & 0o777 == 0o755);
}

#[cfg(unix)]
#[test]
fn the_owner_is_kept() {
    use std::os::unix::fs::{MetadataExt, chown};
    let folder = folder_with(&[("a.ab", b"f( );")]);
    let file = folder.path().join("a.ab");
    // Only a privileged user may give a file away. For anyone else it must stay their own.
    _ = chown(&file, Some(4321), Some(8765));
    let owner = || file.metadata().map(|found| (found.uid(), found.gid())).unwrap();
    let before = owner();
    abreast_in(folder.path(), &["fmt"], "");
    assert_eq!((std::fs::read_to_string(&file).unwrap().as_str(), owner()), ("f();\n", before));
}

#[test]
fn hidden_folders_and_those_of_other_tools_are_skipped_unless_named() {
    let names = ["src/a.ab", ".git/b.ab", "target/c.ab", "src/node_modules/d.ab"];
    let folder = folder_with(&names.map(|name| (name, &b"f( );"[..])));
    let named = |arguments: &[&str]| abreast_in(folder.path(), arguments, "").output.replace('\\', "/");
    assert_eq!(named(&["fmt", "--check"]), "src/a.ab\n");
    assert_eq!(named(&["fmt", "--check", "target"]), "target/c.ab\n");
}
