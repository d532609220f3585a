//! The header that is committed must be the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate().unwrap();
    let mut generated = Vec::new();
    bindings.write(&mut generated);

    let path = folder.join("include/abreast.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    // Git may have given the file Windows's line ends.
    let (committed, generated) = (std::fs::read_to_string(path).unwrap(), String::from_utf8(generated).unwrap());
    assert!(committed.lines().eq(generated.lines()), "run `UPDATE_HEADER=1 cargo test -p abreast-c header`");
}
