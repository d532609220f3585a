//! `io::read_png` and `io::write_png`.

use abreast_vm::host::{Bindings, Call, Fallible};

use crate::input::Form;
use crate::io::{cannot, read, write};

pub fn bind(bindings: &mut Bindings) {
    bindings.function("io::read_png", read_png).serial_function("io::write_png", write_png);
}

/// The width, the height, and three bytes for each pixel, whatever the file has. Transparency is dropped.
fn read_png(call: &Call<'_>, path: &str) -> Fallible<(i64, i64, Vec<u8>)> {
    let fail = |error: png::DecodingError| cannot("read", path, error);
    let mut decoder = png::Decoder::new(std::io::Cursor::new(read(call, path, Form::Bytes)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(fail)?;
    let (width, height) = reader.info().size();
    let (size, count) = (reader.output_buffer_size().unwrap_or(usize::MAX), u64::from(width) * u64::from(height));
    call.expect_bytes((size as u64).saturating_add(count.saturating_mul(3)))?;
    let (mut samples, mut rgb) = (Vec::new(), Vec::new());
    samples.try_reserve_exact(size).map_err(|error| cannot("read", path, error))?;
    rgb.try_reserve_exact(3 * count as usize).map_err(|error| cannot("read", path, error))?;
    samples.resize(size, 0);
    let frame = reader.next_frame(&mut samples).map_err(fail)?;
    for pixel in samples[..frame.buffer_size()].chunks_exact(frame.color_type.samples()) {
        rgb.extend(if let [red, green, blue, ..] = *pixel { [red, green, blue] } else { [pixel[0]; 3] });
    }
    Ok((frame.width.into(), frame.height.into(), rgb))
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
