//! What `#[abreast(...)]` says about a type, a variant or a field.

use syn::ext::IdentExt;
use syn::{Attribute, Ident, LitStr, Result, Type};

#[derive(Default)]
pub struct Marks {
    pub name: Option<String>,
    pub is_hidden: bool,
    /// The field's type is a struct that the host declares with a `Description`.
    pub is_described: bool,
    /// The type that the field is converted to, and back from.
    pub via: Option<Type>,
}

impl Marks {
    /// `allowed` has the marks that may stand here.
    pub fn of(attributes: &[Attribute], allowed: &[&str]) -> Result<Self> {
        let mut marks = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("abreast")) {
            attribute.parse_nested_meta(|mark| {
                match allowed.iter().copied().find(|&word| mark.path.is_ident(word)) {
                    Some("name") => marks.name = Some(mark.value()?.parse::<LitStr>()?.value()),
                    Some("hidden") => marks.is_hidden = true,
                    Some("described") => marks.is_described = true,
                    Some("via") => marks.via = Some(mark.value()?.parse()?),
                    _ => return Err(mark.error(format!("expected `{}` here", allowed.join("` or `")))),
                }
                Ok(())
            })?;
        }
        Ok(marks)
    }

    /// The name that scripts use for something that Rust calls `own`.
    pub fn name_of(&self, own: &Ident) -> String {
        self.name.clone().unwrap_or_else(|| own.unraw().to_string())
    }
}
