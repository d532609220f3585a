//! Checks an interface that came as data. The compiler trusts layouts and constants, so they must be possible ones.

use abreast_compiler::interface::{HostClass, HostConstant, HostField, HostKind, HostType, Interface};
use abreast_compiler::types::{MAX_SIZE, TypeId};

use super::layout_of;

/// Also gives its classes keys of their own, so that none can be taken for a Rust type of this host's.
pub fn make_harmless(declared: &mut Interface) -> Result<(), String> {
    if let Some(constant) = declared.constants.iter().find(|constant| !is_possible(constant)) {
        return Err(format!("the constant '{}' is no number of its type", constant.name));
    }
    for (number, class) in declared.classes.iter().enumerate() {
        if class.name.contains(' ') || !has_possible_layout(class, &declared.classes[..number]) {
            return Err(format!("the class '{}' has a name or a layout that no host could give it", class.name));
        }
    }
    let keys: Vec<_> = declared.classes.iter().map(|class| class.key.clone()).collect();
    let rename = |key: &mut String| {
        if keys.contains(key) {
            key.insert_str(0, "declared ");
        }
    };
    for class in &mut declared.classes {
        rename(&mut class.key);
        let types: Vec<_> = match &mut class.kind {
            HostKind::Struct { fields, .. } => fields.iter_mut().map(|field| &mut field.ty).collect(),
            HostKind::Record { fields } => fields.iter_mut().map(|field| &mut field.ty).collect(),
            HostKind::Enum { members } => {
                members.iter_mut().flat_map(|member| &mut member.payload).map(|part| &mut part.ty).collect()
            }
            HostKind::Object | HostKind::Opaque { .. } => Vec::new(),
        };
        types.into_iter().for_each(|ty| rename_in(ty, &rename));
    }
    for function in declared.functions.iter_mut() {
        function.operation = None;
        function.parameters.iter_mut().for_each(|parameter| rename_in(&mut parameter.0, &rename));
        rename_in(&mut function.result, &rename);
        if let Some(ty) = &mut function.type_argument {
            rename_in(ty, &rename);
        }
        if let Some(member) = &mut function.member {
            rename(&mut member.class);
        }
    }
    Ok(())
}

fn rename_in(ty: &mut HostType, rename: &dyn Fn(&mut String)) {
    if let HostType::Class(key) = ty {
        rename(key);
    }
    ty.parts_mut().into_iter().for_each(|part| rename_in(part, rename));
}

fn is_possible(&HostConstant { ref ty, word, .. }: &HostConstant) -> bool {
    match ty {
        HostType::Int | HostType::Uint64 | HostType::Float => true,
        HostType::Bool => word <= 1,
        _ if let Some((range, _)) = ty.plain().and_then(TypeId::narrow_range) => range.contains(&word.cast_signed()),
        HostType::Float32 => f64::from_bits(word).is_nan() || f64::from(f64::from_bits(word) as f32).to_bits() == word,
        _ => false,
    }
}

/// Each field must be a number or an earlier struct or enum, aligned, inside the struct and apart from the others.
pub(super) fn has_possible_layout(class: &HostClass, earlier: &[HostClass]) -> bool {
    let (size, align, fields) = match &class.kind {
        HostKind::Object | HostKind::Record { .. } | HostKind::Enum { .. } => return true,
        HostKind::Opaque { .. } => return false,
        HostKind::Struct { size, align, fields, .. } => (*size, *align, fields),
    };
    let span = |field: &HostField| {
        let (own_size, own_align) = layout_of(&field.ty, earlier)?;
        let end = field.offset.checked_add(own_size).filter(|&end| end <= size)?;
        (field.offset.is_multiple_of(own_align) && own_align <= align).then_some((field.offset, end))
    };
    let Some(mut spans) = fields.iter().map(span).collect::<Option<Vec<_>>>() else { return false };
    spans.sort_unstable();
    (1..=MAX_SIZE).contains(&size)
        && align.is_power_of_two()
        && size.is_multiple_of(align)
        && spans.windows(2).all(|pair| pair[0].1 <= pair[1].0)
}
