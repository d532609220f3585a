// Traces rays through many slightly misbuilt copies of a camera lens, to see how many of them would be sharp enough.
use rayon::prelude::*;

const COPIES: u64 = 3000;
const GRID: usize = 16;
const PUPIL: f64 = 5.0;

struct Rng(u64);

impl Rng {
    fn spread(&mut self, most: f64) -> f64 {
        self.0 = self.0 * 48271 % 2147483647;
        (self.0 as f64 / 2147483647.0 * 2.0 - 1.0) * most
    }
}

// A spherical surface, with the gap and the refractive index that come after it.
struct Surface {
    radius: f64,
    gap: f64,
    index: f64,
    shift: f64,
}

const DESIGN: [Surface; 6] = [
    Surface { radius: 22.014, gap: 3.259, index: 1.6204, shift: 0.0 },
    Surface { radius: -435.76, gap: 6.008, index: 1.0, shift: 0.0 },
    Surface { radius: -22.213, gap: 1.0, index: 1.62, shift: 0.0 },
    Surface { radius: 20.292, gap: 4.75, index: 1.0, shift: 0.0 },
    Surface { radius: 79.684, gap: 2.952, index: 1.6204, shift: 0.0 },
    Surface { radius: -18.395, gap: 42.208, index: 1.0, shift: 0.0 },
];

// Where a ray lands on the film, unless the barrel stops it.
fn trace(lens: &[Surface], mut x: f64, mut y: f64, slope: f64) -> Option<(f64, f64)> {
    let mut dz = 1.0 / (1.0 + slope * slope).sqrt();
    let (mut z, mut dx, mut dy, mut index) = (0.0, 0.0, slope * dz, 1.0);
    for surface in lens {
        let c = 1.0 / surface.radius;
        y -= surface.shift;
        let f = c * (x * x + y * y + z * z) - 2.0 * z;
        let g = dz - c * (x * dx + y * dy + z * dz);
        let cos_in = (g * g - c * f).sqrt();
        let way = f / (g + cos_in);
        x += way * dx;
        y += way * dy;
        z += way * dz;
        if x * x + y * y > 49.0 {
            return None;
        }
        let ratio = index / surface.index;
        let bend = (1.0 - ratio * ratio * (1.0 - cos_in * cos_in)).sqrt() - ratio * cos_in;
        dx = ratio * dx - bend * c * x;
        dy = ratio * dy - bend * c * y;
        dz = ratio * dz + bend * (1.0 - c * z);
        index = surface.index;
        y += surface.shift;
        z -= surface.gap;
    }
    Some((x - z * dx / dz, y - z * dy / dz))
}

// The root mean square radius of the image of a far point.
fn blur(lens: &[Surface], slope: f64) -> f64 {
    let (mut count, mut sum_x, mut sum_y, mut squares) = (0.0, 0.0, 0.0, 0.0);
    for i in 0..GRID * GRID {
        let u = ((i % GRID) as f64 + 0.5) * 2.0 / GRID as f64 - 1.0;
        let v = ((i / GRID) as f64 + 0.5) * 2.0 / GRID as f64 - 1.0;
        if u * u + v * v > 1.0 {
            continue;
        }
        if let Some((x, y)) = trace(lens, u * PUPIL, v * PUPIL - 11.0 * slope, slope) {
            count += 1.0;
            sum_x += x;
            sum_y += y;
            squares += x * x + y * y;
        }
    }
    (squares / count - (sum_x * sum_x + sum_y * sum_y) / (count * count)).sqrt()
}

fn main() {
    let blurs: Vec<f64> = (0..COPIES)
        .into_par_iter()
        .map(|copy| {
            let mut rng = Rng(copy * 104729 + 11);
            let mut lens = DESIGN;
            for surface in &mut lens {
                surface.radius *= 1.0 + rng.spread(0.002);
                surface.gap += rng.spread(0.04);
                surface.shift = rng.spread(0.03);
            }
            [0.0, 0.15, 0.3].iter().map(|&slope| blur(&lens, slope)).fold(0.0, f64::max)
        })
        .collect();
    println!("{} {:.3}", blurs.iter().filter(|&&size| size < 0.025).count(), blurs.iter().sum::<f64>());
}
