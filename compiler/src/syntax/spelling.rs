//! Types and signatures as a script would spell them, for messages and editors.

use std::fmt::{Display, Formatter, Result};

use super::ast::{Name, Parameter, Path, Pattern, Type, TypeKind};

/// The items with commas between them.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&self.text)
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (index, segment) in self.segments.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { "::" }, segment.name)?;
            if let Some(arguments) = &segment.type_arguments {
                write!(f, "<{}>", listed(arguments))?;
            }
        }
        Ok(())
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(if self.is_const { "const " } else { "" })?;
        match &self.kind {
            TypeKind::Auto => f.write_str("auto")?,
            TypeKind::Path(path) => write!(f, "{path}")?,
            TypeKind::Signature { result, parameters } => write!(f, "{result}({})", listed(parameters))?,
        }
        f.write_str(if self.is_reference { "&" } else { "" })
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Name(name) => write!(f, "{name}"),
            Self::Parts(parts, _) => write!(f, "[{}]", listed(parts)),
        }
    }
}

/// Without its default.
impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.ty {
            Some(ty) => write!(f, "{ty} {}", self.name),
            None => write!(f, "{}", self.name),
        }
    }
}
