//! What an editor shows for a definition: its signature, and its doc comment.

use abreast_compiler::Indexed;
use abreast_compiler::index::Definition;
use abreast_compiler::syntax::documentation;

use crate::reference::{Declaration, Reference};

pub struct Described {
    pub signature: String,
    /// Each as it stands in the signature.
    pub parameters: Vec<String>,
    pub comment: Option<String>,
}

pub fn describe(program: &Indexed, definition: &Definition) -> Described {
    let (signature, parameters) = (definition.signature.clone(), definition.parameters.clone());
    let mut described = Described { signature, parameters, comment: None };
    if let Some(span) = definition.span
        && let Some(script) = program.unit.files.get(span.file.0 as usize)
    {
        let comment = documentation(span, &script.comments, &program.sources.file(span.file).text);
        described.comment = Some(comment).filter(|words| !words.is_empty());
    } else if let Some((declaration, comment)) = Reference::get().find(definition, &program.sources) {
        described.comment = Some(comment.to_owned());
        if declaration.place.is_none() {
            described.name_parameters(declaration);
        }
    }
    described
}

impl Described {
    /// The compiler knows only the types of a Rust function's parameters. Its stub has the names that its comment uses.
    fn name_parameters(&mut self, stub: &Declaration) {
        let Some(head) = self.signature.strip_suffix(&format!("({})", self.parameters.join(", "))) else { return };
        if self.parameters.len() != stub.parameters.len() {
            return;
        }
        for (parameter, named) in self.parameters.iter_mut().zip(&stub.parameters) {
            // Those of `swap` and the like have names already, and no types.
            if *parameter != named.name {
                *parameter = format!("{parameter} {}", named.name);
            }
        }
        self.signature = format!("{head}({})", self.parameters.join(", "));
    }
}
