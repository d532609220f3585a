//! `crypto::`: SHA-256 and Base64.

use abreast_compiler::interface::HostEffect;
use abreast_vm::host::{Bindings, Bytes, Call, Halt};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use crate::input::{Form, Input};
use crate::string::Pacer;

pub fn bind(bindings: &mut Bindings) {
    bindings
        .pure_function("crypto::sha256", sha256)
        .pure_function("crypto::base64_encode", |text: Bytes<&[u8]>| STANDARD.encode(text.0))
        .bind("crypto::base64_decode", HostEffect::Fallible, |text: Bytes<&[u8]>| {
            STANDARD.decode(text.0).map(Bytes).map_err(|error| format!("this is not Base64: {error}"))
        });
}

pub fn bind_files(bindings: &mut Bindings) {
    bindings.serial_function("crypto::sha256_file", |call: &Call<'_>, path: &str| {
        let mut hasher = Sha256::new();
        let read = Input::open(path, Form::Bytes)?.for_each_block(call, |block| {
            hasher.update(block);
            Ok(())
        });
        read.map(|()| hex(&hasher.finalize()))
    });
}

fn sha256(call: &Call<'_>, text: Bytes<&[u8]>) -> Result<String, Halt> {
    let (mut hasher, mut pacer) = (Sha256::new(), Pacer::new(call));
    for block in text.0.chunks(64 << 10) {
        pacer.pass(block.len())?;
        hasher.update(block);
    }
    Ok(hex(&hasher.finalize()))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
