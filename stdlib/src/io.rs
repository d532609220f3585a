//! `io::` and `time::`, less the folders and the readers that are coroutines. Every error names the path.

use std::error::Error;
use std::fmt::Display;

use abreast_vm::host::{Bindings, Bytes, Call, Fallible, Formatted};
use web_time::Instant;

use crate::console;
use crate::input::{Form, Input, STANDARD, extend};

pub fn bind(bindings: &mut Bindings, arguments: Vec<String>) {
    let started = Instant::now();
    bindings
        .serial_function("time::now", move || started.elapsed().as_secs_f64())
        .serial_function("io::args", move || arguments.clone())
        .serial_function("io::exit", |call: &Call<'_>, status: i64| -> Fallible {
            let status = u8::try_from(status).map_err(|_| format!("an exit status is 0 to 255, not {status}"))?;
            Err(call.exit(status.into()).into())
        })
        .function("io::read_bytes", |call: &Call<'_>, path: &str| read(call, path, Form::Bytes))
        .function("io::read_text", |call: &Call<'_>, path: &str| read(call, path, Form::Text).map(Bytes))
        .serial_function("io::write", |call: &Call<'_>, Formatted(text): Formatted<'_>| write(call, STANDARD, text))
        .serial_function("io::flush", |call: &Call<'_>| console::checked(call, console::write_waiting()))
        .serial_function("io::write_text", |call: &Call<'_>, path: &str, text: Bytes<&[u8]>| write(call, path, text.0))
        .serial_function("io::write_bytes", write)
        .serial_function("builtin::environment_variable", |name: &str| -> Vec<String> {
            std::env::var_os(name).iter().map(|value| value.to_string_lossy().into_owned()).collect()
        })
        .function("builtin::read_png", read_png)
        .serial_function("io::write_png", write_png);
}

pub fn cannot(verb: &str, path: &str, cause: impl Display) -> Box<dyn Error> {
    format!("cannot {verb} {path:?}: {cause}").into()
}

fn read(call: &Call<'_>, path: &str, form: Form) -> Fallible<Vec<u8>> {
    let mut bytes = Vec::new();
    Input::open(path, form)?.for_each_block(call, |block| extend(call, &mut bytes, block))?;
    Ok(bytes)
}

fn write(call: &Call<'_>, path: &str, bytes: &[u8]) -> Fallible {
    if path == STANDARD {
        return console::checked(call, console::write(bytes, b""));
    }
    // The path may be another name for standard output.
    console::checked(call, console::write_waiting())?;
    std::fs::write(path, bytes).map_err(|error| cannot("write", path, error))
}

/// Three bytes for each pixel, whatever the file has, and then the width and the height. Transparency is dropped.
fn read_png(call: &Call<'_>, path: &str) -> Fallible<Vec<u8>> {
    let fail = |error: png::DecodingError| cannot("read", path, error);
    let mut decoder = png::Decoder::new(std::io::Cursor::new(read(call, path, Form::Bytes)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(fail)?;
    let (width, height) = reader.info().size();
    let (size, count) = (reader.output_buffer_size().unwrap_or(usize::MAX), u64::from(width) * u64::from(height));
    call.expect_bytes((size as u64).saturating_add(count.saturating_mul(3)))?;
    let (mut samples, mut rgb) = (Vec::new(), Vec::new());
    samples.try_reserve_exact(size).map_err(|error| cannot("read", path, error))?;
    rgb.try_reserve_exact(3 * count as usize + 8).map_err(|error| cannot("read", path, error))?;
    samples.resize(size, 0);
    let frame = reader.next_frame(&mut samples).map_err(fail)?;
    for pixel in samples[..frame.buffer_size()].chunks_exact(frame.color_type.samples()) {
        rgb.extend(if let [red, green, blue, ..] = *pixel { [red, green, blue] } else { [pixel[0]; 3] });
    }
    rgb.extend([frame.width, frame.height].into_iter().flat_map(u32::to_be_bytes));
    Ok(rgb)
}

fn write_png(call: &Call<'_>, path: &str, width: u32, height: u32, rgb: &[u8]) -> Fallible {
    let needed = 3 * u128::from(width) * u128::from(height);
    if needed != rgb.len() as u128 {
        return Err(cannot(
            "write",
            path,
            format!("{width} by {height} pixels take {needed} bytes, not {}", rgb.len()),
        ));
    }
    let mut encoded = Vec::new();
    let mut encoder = png::Encoder::new(&mut encoded, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let written =
        encoder.write_header().and_then(|mut image| image.write_image_data(rgb).and_then(|()| image.finish()));
    written.map_err(|error| cannot("write", path, error))?;
    write(call, path, &encoded)
}
