//! The script's own name for the variable that a path of a parallel body starts in.

use crate::effects::Context;
use crate::effects::summaries::path::{Path, Root, Step};
use crate::region::Region;

/// The variable that a path starts in, and how many of its steps lie behind that name.
pub fn variable_of(context: Context<'_>, region: &Region, path: &Path) -> (String, usize) {
    let (module, types) = (context.module, &context.module.types);
    let mut name = match path.root {
        Root::Global(global) => module.globals[global].name.clone(),
        Root::Parameter(at) => module.functions[region.element]
            .parameters
            .get(at)
            .map(|parameter| parameter.name.clone())
            .unwrap_or_default(),
        _ => String::new(),
    };
    let mut used = 0;
    for (at, step) in path.steps.iter().enumerate() {
        match *step {
            // A lambda's field is the variable that it captured, and a method knows its object's fields by their names.
            Step::Field { owner, offset, .. } if let Some(class) = types.class_of(owner) => {
                let is_variable =
                    types.classes[class].kind == crate::types::ClassKind::Lambda || (name == "this" && used == at);
                let fields = types
                    .objects_under(class)
                    .into_iter()
                    .filter_map(|object| types.class_of(object))
                    .flat_map(|class| &types.classes[class].fields);
                if is_variable && let Some(field) = fields.into_iter().find(|field| field.offset == offset) {
                    (name, used) = (field.name.clone(), at + 1);
                }
            }
            Step::Follow(_) if used == at => used += 1,
            _ => {}
        }
    }
    (name, used)
}

pub fn name_of(context: Context<'_>, region: &Region, path: &Path) -> String {
    variable_of(context, region, path).0
}

/// Whether the variable that a path starts in is one of the library's own.
pub fn is_librarys(context: Context<'_>, region: &Region, path: &Path) -> bool {
    let types = &context.module.types;
    let named = &path.steps[..variable_of(context, region, path).1];
    let captor = named.iter().rev().find_map(|step| match *step {
        Step::Field { owner, .. } => types.class_of(owner),
        _ => None,
    });
    context.sources.is_library(match (captor, path.root) {
        (Some(class), _) => types.classes[class].span,
        (None, Root::Global(global)) => context.module.globals[global].span,
        _ => region.span,
    })
}
