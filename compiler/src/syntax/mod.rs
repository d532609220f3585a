//! The front end: text in, syntax tree out.
//!
//! [`load`] drives it. Each file is cut into tokens (`lexer`) and has its brackets paired (`brackets`). Once every
//! file's tokens are known, so are the program's generic names (`names`), and each file is parsed (`parser`).
//!
//! Every stage takes time in proportion to its input. Broken text is normal input: it is reported, a tree is built
//! around it, and `damage` keeps later stages from reporting it again.

pub mod ast;
mod brackets;
mod comments;
mod damage;
mod entry;
mod focus;
pub mod format;
mod glance;
mod lexer;
pub mod limits;
mod load;
mod names;
pub(crate) mod outline;
mod parser;
mod roles;
pub(crate) mod spelling;
mod token;

pub use self::comments::documentation;
pub use self::damage::Damage;
pub use self::entry::{Entry, expression};
pub use self::glance::{OpenBracket, imported_paths, open_brackets};
pub use self::lexer::token_spans;
pub use self::load::{Unit, load};
pub use self::names::KnownNames;
pub use self::outline::LibraryModule;
pub(crate) use self::parser::FileParser;
pub use self::roles::{Lexeme, Reading, Role};
pub use self::token::KEYWORDS;
