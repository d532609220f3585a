//! Lays the reference out as the Markdown of `docs/reference.md`.

use super::{Entry, Reference};

const OPENING: &str = "\
<!-- This page is made from the comments in stdlib/ab and stdlib/stubs. Edit those, and then run:
     ABREAST_REWRITE=1 cargo test --features cli --test scripts reference -->

# Library reference

This page lists all that the library has. [The library](library.md) introduces it with examples.

- A method is shown without its object: `T front()` under *Arrays* is called as `xs.front()`.
- A parameter of type `auto` takes a value of any type that works there, or a function, as its description says.
- `Self` is the type that a method belongs to, and `Vector` is any of `math::vec2`, `vec3` and `vec4`.
- A *serial* function cannot be called in a [parallel loop](parallel.md#print). All others can.
- In a cost, `n` is the size of the array, map or string. Where no cost is given, it is constant for numbers, and in
  proportion to the size of the input and the result for anything else.

";

/// Each title, with how the paths of its declarations start. An entry goes under the longest start that fits it.
const SECTIONS: &[(&str, &[&str])] = &[
    ("Basics", &[""]),
    ("Arrays", &["array"]),
    ("Maps", &["map"]),
    ("Strings", &["string"]),
    ("Chars", &["char"]),
    ("Sets", &["set"]),
    ("Deques", &["deque"]),
    ("Heaps", &["heap"]),
    ("Bits", &["bits"]),
    ("Regular expressions", &["regex"]),
    ("JSON", &["to_json", "from_json"]),
    ("Math", &["math"]),
    ("Vectors", &["math::vec", "math::ivec", "builtin::Vector", "builtin::FloatVector", "math::operator"]),
    ("Rotations", &["math::quat"]),
    ("Matrices", &["math::mat4"]),
    ("Random numbers", &["random"]),
    ("Parallel functions", &["parallel_", "Group"]),
    ("Monoids", &["monoid", "Pair", "Tally"]),
    ("Files and the clock", &["io", "time"]),
    ("Encodings and hashes", &["web", "crypto"]),
];

impl Reference {
    pub fn page(&self) -> String {
        let mut page = OPENING.to_owned();
        let link = |title: &str| format!("[{title}](#{})", title.to_lowercase().replace(' ', "-"));
        let links: Vec<_> = SECTIONS.iter().map(|(title, _)| link(title)).collect();
        page += &links.join(" ·\n");
        page += "\n";
        for (title, starts) in SECTIONS {
            page += &format!("\n## {title}\n");
            for start in *starts {
                page.extend(self.entries.iter().filter(|entry| longest_start(entry) == *start).map(markdown));
            }
        }
        page
    }
}

fn longest_start(entry: &Entry) -> &'static str {
    let starts = SECTIONS.iter().flat_map(|(_, starts)| starts.iter().copied());
    starts.filter(|start| entry.declarations[0].path.starts_with(start)).max_by_key(|start| start.len()).unwrap_or("")
}

fn markdown(entry: &Entry) -> String {
    if entry.declarations[0].signature.starts_with("namespace ") {
        return format!("\n{}\n", entry.comment);
    }
    let mut lines = Vec::new();
    for declared in &entry.declarations {
        // Overloads that only make a call faster look the same as another, or take one of the library's own types.
        let line = format!("`{}`\\", declared.signature);
        if !lines.contains(&line) && !line.contains("builtin::") {
            lines.push(line);
        }
    }
    lines.extend(entry.comment.lines().map(str::to_owned));
    format!("\n- {}\n", lines.join("\n  "))
}
