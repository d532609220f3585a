//! The parts of a body, and where each lies. Parsing makes sure only that they all lie inside it.

use super::description::{Description, Field, LINK, Member, Ty, Type, Variants};
use super::{Damage, require};

/// The bytes before a record's contents: its kind, its flags, two of 0, its type, and its count.
pub const RECORD_HEADER: usize = 16;
/// The collector has run the object's destructor.
pub const IS_FINALIZED: u8 = 1;
/// The coroutine has yielded, and its last value comes before its locals.
pub const HAS_VALUE: u8 = 2;
/// The count of a coroutine that has ended. Any other's is the number of its stop.
pub const DONE: u64 = u64::MAX;

const CUT_SHORT: Damage = Damage("a value runs past its end");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A string, an array, a map or a box. Only memory is saved when places share one.
    Container,
    /// One value that lies behind handles.
    Object,
    /// The bytes that the host has made of one of its objects.
    Host,
}

/// A value in the body.
#[derive(Clone, Copy)]
pub struct Saved {
    pub at: usize,
    pub ty: Ty,
}

impl Saved {
    #[inline]
    pub fn field(self, field: &Field) -> Self {
        Self { at: self.at + field.offset as usize, ty: field.ty }
    }
}

#[derive(Clone, Copy)]
pub struct Record {
    pub kind: Kind,
    pub flags: u8,
    pub count: u64,
    /// Where its contents start, with its type.
    pub contents: Saved,
}

pub struct Body<'b> {
    pub bytes: &'b [u8],
    description: &'b Description,
    /// One for each global of the description.
    pub globals: Vec<Saved>,
    /// The values that the host held, each after its key.
    pub held: Vec<(u64, Saved)>,
    /// What earlier reloads have cleared.
    pub cleared: Vec<(Ty, &'b str)>,
    /// Where each record starts. A link is 1 more than a position here, or 0 for none.
    starts: Vec<usize>,
    /// The links above this lead to cycles that nothing else reaches.
    pub last_live: u64,
    /// The words of the collector's pace, and the links to the objects that it tracks.
    pub pace: &'b [[u8; 8]],
    pub tracked: &'b [[u8; 8]],
}

struct Cursor<'b> {
    bytes: &'b [u8],
    at: usize,
}

impl<'b> Cursor<'b> {
    fn take(&mut self, length: u64) -> Result<&'b [u8], Damage> {
        let taken =
            usize::try_from(length).ok().and_then(|length| self.bytes[self.at..].get(..length)).ok_or(CUT_SHORT)?;
        self.at += taken.len();
        Ok(taken)
    }

    fn word(&mut self) -> Result<u64, Damage> {
        Ok(u64::from_le_bytes(self.take(8)?.as_chunks().0[0]))
    }

    fn words(&mut self) -> Result<&'b [[u8; 8]], Damage> {
        let count = self.word()?;
        Ok(self.take(count.saturating_mul(8))?.as_chunks().0)
    }

    fn value(&mut self, ty: Ty, size: u32) -> Result<Saved, Damage> {
        let at = self.at;
        self.take(size.into()).map(|_| Saved { at, ty })
    }
}

impl<'b> Body<'b> {
    /// How many records and other items a body says that it has, which bounds the memory that reading it takes.
    pub fn item_count(bytes: &[u8]) -> Result<u64, Damage> {
        let mut cursor = Cursor { bytes, at: 0 };
        let [records, _, held, cleared] = [cursor.word()?, cursor.word()?, cursor.word()?, cursor.word()?];
        let count = records.saturating_add(held).saturating_add(cleared);
        require(count <= (bytes.len() / RECORD_HEADER) as u64, "it counts more records than it has room for")?;
        Ok(count)
    }

    pub fn parse(bytes: &'b [u8], description: &'b Description) -> Result<Self, Damage> {
        let mut cursor = Cursor { bytes, at: 0 };
        let [records, last_live, held, cleared] = [cursor.word()?, cursor.word()?, cursor.word()?, cursor.word()?];
        let globals = description.globals.iter().map(|global| cursor.value(global.ty, description.size(global.ty)));
        let mut body = Self {
            bytes,
            description,
            globals: globals.collect::<Result<_, _>>()?,
            held: Vec::new(),
            cleared: Vec::new(),
            starts: Vec::new(),
            last_live,
            pace: &[],
            tracked: &[],
        };
        for _ in 0..held {
            let (key, ty) = (cursor.word()?, description.find(cursor.word()?)?);
            require(
                matches!(description[ty], Type::Function(_) | Type::Coroutine(_)),
                "the host cannot hold such a value",
            )?;
            require(body.held.last().is_none_or(|last| last.0 < key), "the host's values are out of order")?;
            body.held.push((key, cursor.value(ty, LINK)?));
        }
        for _ in 0..cleared {
            let (ty, length) = (description.find(cursor.word()?)?, cursor.word()?);
            let text = str::from_utf8(cursor.take(length)?).map_err(|_| Damage("a message is not UTF-8"))?;
            body.cleared.push((ty, text));
        }
        for _ in 0..records {
            body.starts.push(cursor.at);
            let header = cursor.take(RECORD_HEADER as u64)?;
            require(matches!(header, [0..=2, 0..=3, 0, 0, ..]), "a record is of no known kind")?;
            description.find(u32::from_le_bytes(header.as_chunks().0[1]).into())?;
            cursor.take(body.size_of(body.record(body.starts.len() as u64))?)?;
        }
        (body.pace, body.tracked) = (cursor.words()?, cursor.words()?);
        require(cursor.at == bytes.len(), "bytes are left over after its last value")?;
        Ok(body)
    }

    fn size_of(&self, Record { kind, flags, count, contents }: Record) -> Result<u64, Damage> {
        let size = |ty| u64::from(self.description.size(ty));
        let each = match (kind, &self.description[contents.ty]) {
            (Kind::Object, Type::Frame(frame)) => {
                let stop = usize::try_from(count).ok().and_then(|stop| frame.stops.get(stop));
                require(stop.is_some() || count == DONE, "a coroutine stands at a yield that it does not have")?;
                let value = if flags & HAS_VALUE != 0 { size(frame.yields) } else { 0 };
                return Ok(value + stop.map_or(0, |stop| stop.layout.size.into()));
            }
            (Kind::Container, Type::String) | (Kind::Host, _) => 1,
            (Kind::Container, &Type::Array(element)) => size(element),
            (Kind::Container, &Type::Map(key, value)) => size(key) + size(value),
            (_, one) if count == 1 && (kind == Kind::Object || one.is_boxed_in_var()) => size(contents.ty),
            _ => 0,
        };
        require(each > 0, "a record does not suit its type")?;
        count.checked_mul(each).ok_or(CUT_SHORT)
    }

    pub fn record_count(&self) -> u64 {
        self.starts.len() as u64
    }

    /// The record of a link that is in range, and not 0.
    #[inline]
    pub fn record(&self, link: u64) -> Record {
        let at = self.starts[link as usize - 1];
        let (first, count) = (self.word(at), self.word(at + 8));
        let kind = [Kind::Container, Kind::Object, Kind::Host][usize::from(first as u8)];
        Record {
            kind,
            flags: (first >> 8) as u8,
            count,
            contents: Saved { at: at + RECORD_HEADER, ty: Ty((first >> 32) as u32) },
        }
    }

    #[inline]
    pub fn word(&self, at: usize) -> u64 {
        u64::from_le_bytes(self.bytes[at..at + 8].as_chunks().0[0])
    }

    /// The bytes of so many values that follow each other.
    #[inline]
    pub fn slice(&self, first: Saved, count: u64) -> &'b [u8] {
        &self.bytes[first.at..][..count as usize * self.description.size(first.ty) as usize]
    }

    /// What a `var` holds. Its type is still to be checked.
    pub fn held_by(&self, var: Saved) -> Saved {
        Saved { at: var.at + 8, ty: Ty(self.word(var.at) as u32) }
    }

    /// The member that an optional or an enum with payloads is, unless its tag is out of range.
    pub fn member<'v>(&self, value: Saved, variants: &'v Variants) -> Option<&'v Member> {
        let tag = variants.tag.as_ref().map_or(&[][..], |tag| self.slice(value.field(tag), 1));
        variants.members.get(tag.iter().rev().fold(0, |position, &byte| position << 8 | usize::from(byte)))
    }

    /// The key and the value of each entry in the record of a map.
    pub fn entries(&self, record: Record, key: Ty, value: Ty) -> impl Iterator<Item = (Saved, Saved)> + Clone + use<> {
        let [key_size, value_size] = [key, value].map(|ty| self.description.size(ty) as usize);
        let starts = (0..record.count as usize).map(move |entry| record.contents.at + entry * (key_size + value_size));
        starts.map(move |at| (Saved { at, ty: key }, Saved { at: at + key_size, ty: value }))
    }

    /// The last value of a coroutine, if it has one, and where its locals start.
    pub fn frame_parts(&self, record: Record, yields: Ty) -> (Option<Saved>, Saved) {
        let value = (record.flags & HAS_VALUE != 0).then_some(Saved { ty: yields, ..record.contents });
        let skipped = value.map_or(0, |value| self.description.size(value.ty) as usize);
        (value, Saved { at: record.contents.at + skipped, ..record.contents })
    }
}
