//! The header and the checksum around a save.

use twox_hash::XxHash3_64;

use super::{Damage, Description};

/// The first byte is not ASCII and the last is a line feed, so that a transfer as text shows.
const MAGIC: [u8; 8] = *b"\x89ABSAVE\n";
const FORMAT: u64 = 1;
/// After the magic come the format, the length of the file and the length of the description.
const HEADER: usize = 32;
const CHECKSUM: usize = 8;

/// Gives the bytes that come before the body.
pub fn start_file(description: &str) -> Vec<u8> {
    let words = [FORMAT, 0, description.len() as u64].map(u64::to_le_bytes);
    [&MAGIC, words.as_flattened(), description.as_bytes()].concat()
}

pub fn finish_file(bytes: &mut Vec<u8>) {
    let length = (bytes.len() + CHECKSUM) as u64;
    bytes[16..24].copy_from_slice(&length.to_le_bytes());
    let checksum = XxHash3_64::oneshot(bytes);
    bytes.extend(checksum.to_le_bytes());
}

/// The two parts of a file whose checksum is right.
pub struct File<'f> {
    description: &'f [u8],
    pub body: &'f [u8],
}

impl<'f> File<'f> {
    pub fn open(bytes: &'f [u8]) -> Result<Self, String> {
        if bytes.is_empty() || !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err("this is not a save of an Abreast script".into());
        }
        let Some((header, rest)) = bytes.split_first_chunk::<HEADER>() else {
            return Err("this save is cut short: it ends inside its header".into());
        };
        let [format, length, described] = [1, 2, 3].map(|word| u64::from_le_bytes(header.as_chunks().0[word]));
        if format != FORMAT {
            return Err(format!(
                "this save has format {format}, and this release of Abreast reads only format {FORMAT}"
            ));
        }
        if length > bytes.len() as u64 {
            return Err(format!("this save is cut short: it has {} of its {length} bytes", bytes.len()));
        }
        let parts = rest.split_last_chunk::<CHECKSUM>().filter(|_| length == bytes.len() as u64);
        let (contents, &checksum) = parts.ok_or_else(|| Damage("it is longer than its header says").to_string())?;
        if XxHash3_64::oneshot(&bytes[..bytes.len() - CHECKSUM]) != u64::from_le_bytes(checksum) {
            return Err(Damage("its checksum is wrong").to_string());
        }
        let parts = usize::try_from(described).ok().and_then(|described| contents.split_at_checked(described));
        let (description, body) = parts.ok_or_else(|| Damage("its description has no end").to_string())?;
        Ok(Self { description, body })
    }

    /// About the most memory that the description takes, with all that is worked out from it.
    pub fn description_bytes(&self) -> u64 {
        16 * self.description.len() as u64
    }

    pub fn description(&self) -> Result<Description, String> {
        let description: Description = serde_json::from_slice(self.description)
            .map_err(|error| format!("{}: {error}", Damage("its description cannot be read")))?;
        description.validate().map_err(|damage| damage.to_string())?;
        Ok(description)
    }
}
