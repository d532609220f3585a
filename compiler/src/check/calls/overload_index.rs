//! Sets of overloads: joining them, and narrowing down a large one without trying each of its functions.
//!
//! A program may have thousands of functions of one name, such as one for each kind of event, and as many calls. Most of
//! those match one function exactly, and the others have an argument whose class rules out nearly all.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use crate::check::Checker;
use crate::resolve::{DeclaredId, Overloads};
use crate::typed::Expr;
use crate::types::{ClassId, Type, TypeId};

/// Trying fewer functions than this is quicker than indexing them.
const LEAST_INDEXED: usize = 24;

#[derive(Default)]
pub struct OverloadCache {
    indexes: HashMap<Overloads, Rc<OverloadIndex>>,
    joined: HashMap<(Overloads, Overloads), Overloads>,
    inherited: HashMap<(Overloads, Overloads), Overloads>,
}

#[derive(Default)]
struct OverloadIndex {
    /// The functions that are not generic, under the types of each list of arguments that they take without conversion.
    exact: HashMap<Vec<TypeId>, Vec<DeclaredId>>,
    /// The functions whose parameter at a position can take an instance of a class, or a handle to one.
    by_class: HashMap<(usize, ClassId), Vec<DeclaredId>>,
    /// Those whose parameter at a position may take any class.
    by_position: HashMap<usize, Vec<DeclaredId>>,
    /// The generic functions and the host's, which are always tried.
    others: Vec<DeclaredId>,
}

impl Checker<'_> {
    /// The functions of two sets, the library's last.
    pub fn joined(&mut self, one: &Overloads, other: &Overloads) -> Overloads {
        let functions = &self.names.functions;
        let join = || {
            let mut all = [&one[..], other].concat();
            all.sort_by_key(|&id| (functions[id].is_library(), id));
            all.dedup();
            all.into_iter().collect()
        };
        self.overloads.joined.entry((one.clone(), other.clone())).or_insert_with(join).clone()
    }

    pub fn has_library_function(&self, set: &[DeclaredId]) -> bool {
        set.last().is_some_and(|&last| self.names.functions[last].is_library())
    }

    /// A class's own methods, and those of its base that they do not override.
    pub fn with_inherited(&mut self, own: &Overloads, inherited: &Overloads) -> Overloads {
        let key = (own.clone(), inherited.clone());
        if let Some(known) = self.overloads.inherited.get(&key) {
            return known.clone();
        }
        let taken: HashSet<_> = own.iter().filter_map(|&id| self.parameter_types(id)).collect();
        let kept = inherited.iter().filter(|&&id| self.parameter_types(id).is_none_or(|types| !taken.contains(&types)));
        let all: Overloads = own.iter().chain(kept).copied().collect();
        self.overloads.inherited.insert(key, all.clone());
        all
    }

    /// `None` for a generic function or one of the host's.
    fn parameter_types(&mut self, id: DeclaredId) -> Option<Vec<TypeId>> {
        let is_plain = self.names.functions[id].ast().is_some() && !self.is_generic(id);
        is_plain.then(|| self.shape(id, &[]).parameters.iter().map(|parameter| parameter.0).collect())
    }

    /// The one of the functions that no call could tell from `function`.
    pub fn with_same_parameters(&mut self, set: &Overloads, function: DeclaredId) -> Option<DeclaredId> {
        let types = self.parameter_types(function)?;
        let index = self.index_of(set);
        let alike = index.as_ref().map_or(&set[..], |index| index.exact.get(&types).map_or(&[], Vec::as_slice));
        alike.iter().copied().find(|&other| self.parameter_types(other).as_ref() == Some(&types))
    }

    /// If one of these takes the arguments at no cost, no other function of the set can be as good.
    pub fn exact_contenders(&mut self, set: &Overloads, arguments: &[Expr]) -> Vec<DeclaredId> {
        // A literal or a narrow int fits other types than its own at no cost.
        let is_flexible = arguments.iter().any(|argument| self.is_literal(argument) || argument.ty.is_storage());
        let Some(index) = self.index_of(set).filter(|_| !is_flexible) else { return Vec::new() };
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty).collect();
        index.exact.get(&types).cloned().unwrap_or_default()
    }

    /// All of the functions that might take the arguments, and perhaps more.
    pub fn contenders(&mut self, set: &Overloads, arguments: &[Expr]) -> Vec<DeclaredId> {
        let Some(index) = self.index_of(set) else { return set.to_vec() };
        let mut shortest: Vec<&[DeclaredId]> = vec![set];
        for (position, argument) in arguments.iter().enumerate() {
            let is_instance = !self.is_lambda(argument.ty)
                && !self.is_literal(argument)
                && self.out.types.optional_value(argument.ty).is_none();
            let Some(class) = self.class_in(argument.ty).filter(|_| is_instance) else { continue };
            self.complete(class);
            let for_class = self.out.types.lineage(class).filter_map(|level| index.by_class.get(&(position, level)));
            let lists: Vec<_> =
                for_class.chain(index.by_position.get(&position)).chain([&index.others]).map(Vec::as_slice).collect();
            let length = |lists: &[&[DeclaredId]]| lists.iter().map(|list| list.len()).sum::<usize>();
            if length(&lists) < length(&shortest) {
                shortest = lists;
            }
        }
        let mut contenders = shortest.concat();
        contenders.sort_unstable();
        contenders.dedup();
        contenders
    }

    /// The class of an instance, or of what a handle of either kind leads to.
    fn class_in(&self, ty: TypeId) -> Option<ClassId> {
        self.class_behind(if let Type::Weak(object) = self.out.types[ty] { object } else { ty })
    }

    fn index_of(&mut self, set: &Overloads) -> Option<Rc<OverloadIndex>> {
        if set.len() < LEAST_INDEXED {
            return None;
        }
        if let Some(known) = self.overloads.indexes.get(set) {
            return Some(known.clone());
        }
        let mut index = OverloadIndex::default();
        for &id in set.iter() {
            let Some(types) = self.parameter_types(id) else {
                index.others.push(id);
                continue;
            };
            for count in self.argument_counts(id) {
                index.exact.entry(types[..count].to_vec()).or_default().push(id);
            }
            for (position, &ty) in types.iter().enumerate() {
                for source in self.converts_from(ty) {
                    match self.class_in(source) {
                        Some(class) => index.by_class.entry((position, class)).or_default().push(id),
                        None if matches!(source, TypeId::VAR | TypeId::UNKNOWN) => {
                            index.by_position.entry(position).or_default().push(id)
                        }
                        None => {}
                    }
                }
            }
        }
        Some(self.overloads.indexes.entry(set.clone()).or_insert(Rc::new(index)).clone())
    }

    /// A type, and the first parameters of its constructors. The unknown type stands for that of a generic one.
    fn converts_from(&mut self, ty: TypeId) -> Vec<TypeId> {
        // Much converts to an optional.
        let mut sources = vec![if self.out.types.optional_value(ty).is_some() { TypeId::UNKNOWN } else { ty }];
        if let Some(class) = self.out.types.class_of(ty) {
            self.complete(class);
            for &constructor in self.classes[class].constructors.clone().iter() {
                let types = self.parameter_types(constructor).unwrap_or(vec![TypeId::UNKNOWN]);
                sources.extend(types.first());
            }
        }
        sources
    }
}
