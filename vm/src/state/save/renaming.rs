//! Brings a saved description up to date with the names under which a new program imports its files.
//!
//! What an imported file declares is named by the way to it, so `import "shop.ab" as shop;` gives `shop::stock`. If that
//! becomes `as store`, it is still the same global. So before anything is paired by name, each old name that a file of
//! both programs declares is replaced by its new one, wherever it stands: `Box<shop::Item>` becomes `Box<store::Item>`.

use hashbrown::{HashMap, HashSet};

use super::description::{Description, Origin, Type};

/// Marks an old name whose place another has taken, so that it is paired with nothing.
const DISPLACED: &str = "(old)::";

struct Renaming {
    new_names: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Description {
    /// A copy that has the `new` program's names. `None` if those are the same.
    pub fn renamed_for(&self, new: &Self) -> Option<Self> {
        let renaming = Renaming::new(self, new)?;
        let mut renamed = self.clone();
        for global in &mut renamed.globals {
            renaming.apply(&mut global.name, global.origin);
        }
        for ty in &mut renamed.types {
            match ty {
                Type::Class(class) => renaming.apply(&mut class.name, class.origin),
                Type::Enum(found) => renaming.apply(&mut found.name, Origin::Script),
                Type::Optional(found) | Type::PayloadEnum(found) => renaming.apply(&mut found.name, Origin::Script),
                Type::Lambda(lambda) => renaming.apply(&mut lambda.home, Origin::Script),
                Type::Frame(frame) => renaming.apply(&mut frame.function, Origin::Script),
                _ => {}
            }
        }
        Some(renamed)
    }
}

impl Renaming {
    fn new(old: &Description, new: &Description) -> Option<Self> {
        let new_imports: HashMap<_, _> = new.imports.iter().map(|import| (import.path, import)).collect();
        let (mut new_names, mut prefixes) = (HashMap::new(), Vec::new());
        for before in &old.imports {
            let Some(after) = new_imports.get(&before.path).filter(|after| after.prefix != before.prefix) else {
                continue;
            };
            // What the file no longer declares is reported by the name that it had.
            let still_declared: HashSet<_> = after.names.iter().collect();
            for name in before.names.iter().filter(|name| still_declared.contains(name)) {
                new_names.insert(format!("{}{name}", before.prefix), format!("{}{name}", after.prefix));
            }
            prefixes.push((before.prefix.clone(), after.prefix.clone()));
        }
        // The home of a lambda at a module's top level has the prefix alone.
        new_names.extend(prefixes);
        let taken = new_names.values().cloned().collect();
        (!new_names.is_empty()).then_some(Self { new_names, taken })
    }

    /// Replaces each path in a name. In one of the library's or the host's, only type arguments can be the script's.
    fn apply(&self, name: &mut String, origin: Origin) {
        let is_in_path = |character: char| character.is_alphanumeric() || matches!(character, '_' | ':');
        let mut renamed = String::new();
        for (number, piece) in name.split_inclusive(|character| !is_in_path(character)).enumerate() {
            let (path, separator) =
                piece.split_at(piece.find(|character| !is_in_path(character)).unwrap_or(piece.len()));
            let is_scripts = !path.is_empty() && (number > 0 || origin == Origin::Script);
            let new_path = if is_scripts { self.new_path(path) } else { None };
            renamed += new_path.as_deref().unwrap_or(path);
            renamed += separator;
        }
        *name = renamed;
    }

    /// A member, such as `shop::Item::count`, follows its class.
    fn new_path(&self, path: &str) -> Option<String> {
        let mut ends = [path.len()].into_iter().chain(path.rmatch_indices("::").map(|(at, _)| at));
        ends.find_map(|end| match self.new_names.get(&path[..end]) {
            Some(new) => Some(format!("{new}{}", &path[end..])),
            None => self.taken.contains(&path[..end]).then(|| format!("{DISPLACED}{path}")),
        })
    }
}
