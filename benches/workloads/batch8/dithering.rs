// Converts a game's pictures to a palette of 48 colours, with Floyd-Steinberg dithering.
use glam::{Vec3, vec3};
use rayon::prelude::*;

const PICTURES: i64 = 96;
const WIDTH: usize = 320;
const HEIGHT: usize = 200;
const KEENNESS: Vec3 = vec3(3.0, 4.0, 2.0);

#[derive(Clone, Copy)]
struct Pixel {
    r: u8,
    g: u8,
    b: u8,
}

fn paint(id: i64) -> Vec<Pixel> {
    let mut picture = Vec::with_capacity(WIDTH * HEIGHT);
    for y in 0..HEIGHT as i64 {
        for x in 0..WIDTH as i64 {
            let ring = ((x - 160) * (x - 160) + (y - id) * (y - id)) / 128;
            picture.push(Pixel { r: (x * 255 / WIDTH as i64) as u8, g: (y + id * 3) as u8, b: ring as u8 });
        }
    }
    picture
}

fn nearest(palette: &[Vec3], colour: Vec3) -> usize {
    let (mut best, mut least) = (0, f32::INFINITY);
    for (i, &entry) in palette.iter().enumerate() {
        let gap = colour - entry;
        let distance = (gap * gap).dot(KEENNESS);
        if distance < least {
            least = distance;
            best = i;
        }
    }
    best
}

fn dither(picture: &[Pixel], palette: &[Vec3]) -> Vec<u8> {
    let mut indexes = vec![0; picture.len()];
    let mut owed = vec![Vec3::ZERO; WIDTH + 2];
    let mut below = owed.clone();
    for y in 0..HEIGHT {
        for x in 0..WIDTH {
            let Pixel { r, g, b } = picture[y * WIDTH + x];
            let wanted = (vec3(r as f32, g as f32, b as f32) + owed[x + 1]).clamp(Vec3::ZERO, Vec3::splat(255.0));
            let index = nearest(palette, wanted);
            indexes[y * WIDTH + x] = index as u8;
            let error = (wanted - palette[index]) / 16.0;
            owed[x + 2] += error * 7.0;
            below[x] += error * 3.0;
            below[x + 1] += error * 5.0;
            below[x + 2] += error;
        }
        std::mem::swap(&mut owed, &mut below);
        below.fill(Vec3::ZERO);
    }
    indexes
}

fn hash(indexes: &[u8]) -> i64 {
    indexes.iter().fold(0, |sum, &index| (sum * 31 + index as i64) & 0xFFFFFFF)
}

fn main() {
    let mut palette = Vec::new();
    for r in [0.0, 96.0, 176.0, 255.0] {
        for g in [0.0, 80.0, 168.0, 255.0] {
            for b in [0.0, 136.0, 255.0] {
                palette.push(vec3(r, g, b));
            }
        }
    }
    let pictures: Vec<Vec<Pixel>> = (0..PICTURES).into_par_iter().map(paint).collect();
    let converted: Vec<Vec<u8>> = pictures.par_iter().map(|picture| dither(picture, &palette)).collect();
    println!("{}", converted.par_iter().map(|indexes| hash(indexes)).sum::<i64>());
}
