//! The formatter's style. Each `NAME.before.txt` in `format/` must become `NAME.ab`, which must then stay as it is.

use std::path::Path;

use abreast_tools::format::format;

#[test]
fn each_sample_gets_its_style() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format");
    for name in ["spaces", "breaks", "long_lines", "comments", "patterns"] {
        let read = |ending| std::fs::read_to_string(folder.join(format!("{name}.{ending}"))).unwrap();
        let expected = read("ab");
        for text in [read("before.txt"), read("ab")] {
            let formatted = format(name, &text).unwrap();
            assert!(formatted == expected, "{name} has become\n{formatted}");
        }
    }
}
