// Develops a burst of raw camera frames: white balance, demosaicing of the Bayer pattern, a colour matrix and gamma.
use rayon::prelude::*;
use std::ops::Add;

const FRAMES: i64 = 12;
const WIDTH: i64 = 1600;
const HEIGHT: i64 = 1200;
const BLACK: i64 = 256;
const WHITE: i64 = 4095;

#[derive(Clone, Copy, Default)]
struct Colour {
    r: f64,
    g: f64,
    b: f64,
}

fn colour(r: f64, g: f64, b: f64) -> Colour {
    Colour { r, g, b }
}

impl Add for Colour {
    type Output = Colour;
    fn add(self, o: Colour) -> Colour {
        colour(self.r + o.r, self.g + o.g, self.b + o.b)
    }
}

// Even rows hold red and green in turn, and odd rows green and blue.
struct Sensor {
    counts: Vec<u16>,
}

impl Sensor {
    fn expose(&mut self, frame: i64) {
        self.counts.par_chunks_mut(WIDTH as usize).enumerate().for_each(|(y, row)| {
            let y = y as i64;
            let mut noise = (frame * HEIGHT + y) * 7919 + 1;
            for (x, count) in (0..).zip(row) {
                noise = noise * 48271 % 2147483647;
                let light = ((x + 9 * frame) / 50 + y / 70) % 5 * 400 + x / 2;
                let response = if (x + y) % 2 == 1 { 10 } else if y % 2 == 0 { 6 } else { 7 };
                *count = (BLACK + light * response / 10 + noise % 64) as u16;
            }
        });
    }

    // The edges are mirrored, which keeps the pattern.
    fn at(&self, x: i64, y: i64) -> f64 {
        let column = if x < WIDTH { x.abs() } else { 2 * WIDTH - 2 - x };
        let row = if y < HEIGHT { y.abs() } else { 2 * HEIGHT - 2 - y };
        (self.counts[(row * WIDTH + column) as usize] as i64 - BLACK) as f64 / (WHITE - BLACK) as f64
    }

    fn demosaic(&self, x: i64, y: i64) -> Colour {
        let own = self.at(x, y);
        let (left, right) = (self.at(x - 1, y), self.at(x + 1, y));
        let (up, down) = (self.at(x, y - 1), self.at(x, y + 1));
        let across = (left + right) / 2.0;
        let along = (up + down) / 2.0;
        if (x + y) % 2 == 1 {
            return if y % 2 == 0 { colour(across, own, along) } else { colour(along, own, across) };
        }
        let green = if (left - right).abs() < (up - down).abs() { across } else { along };
        let corners =
            (self.at(x - 1, y - 1) + self.at(x + 1, y - 1) + self.at(x - 1, y + 1) + self.at(x + 1, y + 1)) / 4.0;
        if y % 2 == 0 { colour(own, green, corners) } else { colour(corners, green, own) }
    }

    fn row_total(&self, y: i64) -> Colour {
        (0..WIDTH)
            .step_by(2)
            .map(|x| colour(self.at(x, y), self.at(x + 1, y), self.at(x + 1, y + 1)))
            .fold(Colour::default(), Colour::add)
    }
}

fn main() {
    let gamma: Vec<u8> = (0..4096).map(|i| (255.0 * (i as f64 / 4095.0).powf(1.0 / 2.2) + 0.5) as u8).collect();
    let encode = |level: f64| gamma[(level.clamp(0.0, 1.0) * 4095.0) as usize];

    let mut sensor = Sensor { counts: vec![0; (WIDTH * HEIGHT) as usize] };
    let mut picture = vec![0u8; (WIDTH * HEIGHT * 3) as usize];
    let mut checksum = 0;
    for frame in 0..FRAMES {
        sensor.expose(frame);
        let totals: Vec<Colour> = (0..HEIGHT / 2).into_par_iter().map(|pair| sensor.row_total(2 * pair)).collect();
        let grey = totals.into_iter().reduce(Colour::add).unwrap();
        let red_gain = grey.g / grey.r;
        let blue_gain = grey.g / grey.b;
        picture.par_chunks_mut(WIDTH as usize * 3).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.chunks_exact_mut(3).enumerate() {
                let raw = sensor.demosaic(x as i64, y as i64);
                let r = raw.r * red_gain;
                let b = raw.b * blue_gain;
                pixel[0] = encode(1.6 * r - 0.45 * raw.g - 0.15 * b);
                pixel[1] = encode(-0.25 * r + 1.5 * raw.g - 0.25 * b);
                pixel[2] = encode(-0.05 * r - 0.5 * raw.g + 1.55 * b);
            }
        });
        checksum += picture.par_iter().map(|&value| value as i64).sum::<i64>();
    }
    println!("{checksum}");
}
