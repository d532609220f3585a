//! The operations on containers, objects and `var`s that every tier leaves to the machine's out-of-line code.
//!
//! One table declares each with what it does to its operands, which is all that the analyses know about it. A *wide*
//! place is two operands: an address, and the id of the type that is there.

/// What a primitive does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A scalar, or the address of a word that the primitive fills in.
    Word,
    /// A block or an address that the result leads into.
    Base,
    /// The address of a value that it reads at any depth, and may copy.
    Read,
    /// Like `Read`, and it follows the value's handles and calls its `to_string` methods.
    Show,
    /// Like `Read`, and it calls the value's `operator==` methods.
    Compare,
    /// The address of a value that it resizes or replaces. The result, if it is an address, leads into it.
    Change,
    /// Like `Change`, and it may drop some of what the value holds.
    Shrink,
    /// The address of a value that it takes over, also when it raises.
    Take,
    /// The address at which it constructs its result.
    Result,
}

/// Whether a lease in a parallel body leads only into what the element owns. Only then may a reference that just reads
/// make its containers unique, which it must if it is to see the element's writes.
#[derive(Clone, Copy)]
pub enum Ownership {
    Unknown,
    /// It does unless the loop's verdict says that some lease may not.
    AsJudged,
    Own,
}

macro_rules! primitives {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),*) $($flag:ident)*;)*) => {
        /// The instruction's type is the one that each comment calls `T`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Primitive { $($(#[$doc])* $name,)* }

        impl Primitive {
            pub fn operands(self) -> &'static [Operand] {
                match self { $(Self::$name => &[$(Operand::$operand),*],)* }
            }

            fn flags(self) -> u8 {
                match self { $(Self::$name => 0 $(| $flag)*,)* }
            }
        }
    };
}

const ADDRESS: u8 = 1;
const NEVER_RAISES: u8 = 2;
const ONLY_READS: u8 = 4;

primitives! {
    /// `result, count, value`: an array `T` of copies.
    Fill(Result, Word, Read);
    /// `array`: room for one more element `T` at the end, to be constructed at once.
    Push(Change) ADDRESS;
    /// `array, index`: room for an element `T` there, to be constructed at once.
    Insert(Change, Word) ADDRESS;
    /// `array`: takes the last element `T` off, to be moved at once.
    Pop(Change) ADDRESS;
    /// `array, index`: takes that element `T` out, to be moved at once.
    Remove(Change, Word) ADDRESS;
    /// `array, length`: drops the elements of the array `T` from that length on.
    Truncate(Shrink, Word);
    /// `array, capacity`, of type `T`.
    Reserve(Change, Word);
    /// `one, other`, of type `T`.
    Swap(Change, Change);
    /// `block, length`: how many parts of that length an array has. Raises unless the length is at least 1.
    CountChunks(Base, Word) ONLY_READS;
    /// `block, offsets' block`: how many parts lie between the offsets. Raises if those fall, or leave the array.
    CountParts(Base, Base) ONLY_READS;
    /// `block, array, room, from, length`: an array `T` of those elements of the block, made in the room. It is pinned.
    Lend(Base, Word, Word, Word, Word) ADDRESS NEVER_RAISES;

    /// `string, value`: appends the display text of a `T`.
    Append(Change, Show);
    /// `string, value, spec`: the same, formatted by the program's spec of that number.
    Format(Change, Show, Word);
    /// `one, other`: -1, 0 or 1, as two strings are ordered.
    Order(Read, Read) NEVER_RAISES ONLY_READS;
    /// `block, index`: eight bytes of a string as an int, the first one lowest. Those that it lacks are 0.
    EightBytes(Base, Word) NEVER_RAISES ONLY_READS;
    /// `one, other`, of type `T`.
    Equal(Compare, Compare);

    /// `block, key, type`: the value `T` for a key in a map of that type. Raises if there is none.
    Find(Base, Read, Word) ADDRESS ONLY_READS;
    /// `block, key, type`: the same, or 0.
    Lookup(Base, Read, Word) ADDRESS NEVER_RAISES ONLY_READS;
    /// These two are the same for a key that is an int, an enum or a string, and take its word. Only the optimizer makes them.
    FindWord(Base, Word, Word) ADDRESS ONLY_READS;
    LookupWord(Base, Word, Word) ADDRESS NEVER_RAISES ONLY_READS;
    /// `address` that a lookup gave, which a test has shown not to be 0. Unlike the lookup, this stays behind that test.
    Found(Base) ADDRESS NEVER_RAISES ONLY_READS;
    /// `map, key, value`: gives the map `T` that entry, unless it has the key already.
    Enter(Change, Read, Take);
    /// `map, key`: whether the map `T` had the key.
    Erase(Shrink, Read);
    /// `map`: closes the gaps that erased entries have left in the map `T`, so that its cursors count from 0.
    Compact(Change);
    /// `block, cursor`: the first entry of the map `T` from the cursor on, or -1.
    NextEntry(Base, Word) NEVER_RAISES ONLY_READS;
    /// `block, cursor, type`
    EntryKey(Base, Word, Word) ADDRESS NEVER_RAISES ONLY_READS;
    /// `block, cursor, type`
    EntryValue(Base, Word, Word) ADDRESS NEVER_RAISES ONLY_READS;
    /// `range, position`: the cursor for an element of the running parallel statement, in the map that is that range.
    EntryAt(Word, Word) NEVER_RAISES ONLY_READS;

    /// `result`: a box or handle with room for an object `T`, whose address it gives.
    Allocate(Result) ADDRESS;
    /// `address`: frees a box or handle whose object `T` was never finished.
    Deallocate(Word) NEVER_RAISES;
    /// `handle`: its new object `T` is whole, and may come to lie on a cycle. The cycle collector may then run, and
    /// with it any destructor. If `T` is void, the operand is a value that the host has made, and only that is left to do.
    Track(Shrink) NEVER_RAISES;
    /// `payload`: the object has become a `T`, as far as calls of overridden methods go.
    Become(Word) NEVER_RAISES;
    /// `type`: whether that is the object type `T` or derives from it.
    Derives(Word) NEVER_RAISES ONLY_READS;
    /// `type`: whether it is a handle's.
    IsHandle(Word) NEVER_RAISES ONLY_READS;
    /// `payload`: `new` is making this object `T`, whose methods may ask for a handle to it.
    Enroll(Word) NEVER_RAISES;
    /// `result, object, is required`: that handle `T`, if the object has been enrolled and is alive. Otherwise it raises
    /// if one is required, or gives null.
    OwnHandle(Result, Base, Word);
    /// `object`: its construction has raised, and its parts are about to be dropped.
    Abandon(Word) NEVER_RAISES;
    /// `result, handle`: a weak handle from a shared one.
    Downgrade(Result, Read) NEVER_RAISES;
    /// `result, handle`: a shared handle, or null, from a weak one.
    Lock(Result, Read) NEVER_RAISES;
    /// `handle`
    Expired(Read) NEVER_RAISES;

    /// `result, value`: a `var` that holds the `T`.
    Wrap(Result, Take);
    /// `result, wide place`: a checked conversion to `T`.
    Convert(Result, Read, Word);
    /// `wide place, var`: a checked store.
    Assign(Shrink, Word, Take);
    /// `wide place, key, type, lease, access`: an element. Its type goes to the address `type`.
    DynamicIndex(Base, Word, Read, Word, Word, Word) ADDRESS;
    /// `wide place, name, type, lease, access`: a field, likewise. The name is a constant string's block.
    DynamicField(Base, Word, Word, Word, Word, Word) ADDRESS;
    /// `wide place, type, lease, access`: what is there, seen through `var`s, boxes and handles. Its type goes to `type`.
    Unwrap(Base, Word, Word, Word, Word) ADDRESS;
    /// `wide place`: the type that [`Primitive::Unwrap`] would find.
    UnwrappedType(Base, Word) NEVER_RAISES;
    /// `result, symbol, left, right`: a binary operator on `var`s that are not two ints or two floats.
    Operate(Result, Word, Show, Show);
    /// `result, symbol, operand`: a unary operator on a `var`.
    OperateOnOne(Result, Word, Read);
    /// `var`: its truth as a condition.
    Truth(Read);

    /// `var`
    Throw(Take);
    /// `message`: raises an error of the engine's.
    Fail(Read);
    /// `result`: the pending error as a `var`. Goes on raising if it cannot be caught.
    Catch(Result);
    /// Drops the pending error, or goes on raising if it cannot be caught.
    Dismiss();
    /// `type, table`: whether the dispatch table of that number has a function for the type.
    Responds(Word, Word) NEVER_RAISES ONLY_READS;
    /// `type, table`: raises unless it has.
    Require(Word, Word) ONLY_READS;

    /// `file, offset`: whether the top-level statement there is still to run. After a reload, none is.
    IsPending(Word, Word) NEVER_RAISES;
    /// `global`: whether its declaration is to run now, which it is not if a reload has kept its value.
    IsDue(Word) NEVER_RAISES;

    /// `mark`: tells a debugger of it.
    Mark(Word) NEVER_RAISES;
    /// `mark, wide place`: the same, for the mark of a variable.
    MarkPlace(Word, Word, Word) NEVER_RAISES;

    /// `kernel`: how far a loop's counter must be from its bound for the loop to be worth running on lanes.
    LeastDistance(Word) NEVER_RAISES ONLY_READS;
    /// `words, kernel`: runs some of a loop's rounds on lanes, and gives the bound for those that follow as scalars.
    RunLanes(Word, Word) NEVER_RAISES;
    /// `condition`: only in the vectorizer's copy of a loop, which bails out unless it holds.
    Expect(Word) ONLY_READS;

    /// `ownership`: a new lease, which pins nothing yet.
    OpenLease(Word) NEVER_RAISES;
    /// `lease, address, access`: the block `T` there, pinned or kept alive by the lease unless that is 0.
    PinBlock(Word, Word, Word);
    /// `address`: says that the `T` there is the parallel element's own, for the leases that a callee will take on it.
    Claim(Word) NEVER_RAISES;
    /// `to, from`: one lease takes over the pins of another.
    MergeLease(Word, Word) NEVER_RAISES;
    /// `address` of a lease: it lets go of all that would not die of that.
    LoosenLease(Word) NEVER_RAISES;
    /// `address` of a lease: ends it, and leaves 0 there.
    CloseLease(Word) NEVER_RAISES;

    /// `wide place, usage, by`: reports an access to the check for races, as [`super::watch`] describes.
    Watch(Word, Word, Word, Word) NEVER_RAISES;
}

impl Primitive {
    pub fn gives_address(self) -> bool {
        self.flags() & ADDRESS != 0
    }

    pub fn can_raise(self) -> bool {
        self.flags() & NEVER_RAISES == 0
    }

    pub fn only_reads(self) -> bool {
        self.flags() & ONLY_READS != 0
    }
}
