// Loads each shop order's boxes into crates, the largest first, each at the lowest free corner where it fits.
use glam::{IVec3, ivec3};
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const CRATE: IVec3 = ivec3(120, 80, 100);

struct Cuboid {
    low: IVec3,
    high: IVec3,
}

impl Cuboid {
    fn overlaps(&self, other: &Cuboid) -> bool {
        self.low.cmplt(other.high).all() && other.low.cmplt(self.high).all()
    }
}

struct Crate {
    boxes: Vec<Cuboid>,
    corners: Vec<IVec3>,
}

impl Crate {
    fn fits(&self, cuboid: &Cuboid) -> bool {
        cuboid.high.cmple(CRATE).all() && !self.boxes.iter().any(|other| cuboid.overlaps(other))
    }

    fn load(&mut self, size: IVec3) -> bool {
        for i in 0..self.corners.len() {
            for turned in [size, ivec3(size.y, size.x, size.z)] {
                let (low, high) = (self.corners[i], self.corners[i] + turned);
                if !self.fits(&Cuboid { low, high }) {
                    continue;
                }
                self.boxes.push(Cuboid { low, high });
                self.corners.remove(i);
                self.corners.extend([low.with_x(high.x), low.with_y(high.y), low.with_z(high.z)]);
                self.corners.sort_by_key(|corner| (corner.z, corner.y, corner.x));
                return true;
            }
        }
        false
    }
}

fn product_size(product: usize) -> IVec3 {
    let side = |axis: usize, spread: usize| (scramble(product * 3 + axis) % spread) as i32;
    ivec3(10 + side(0, 40), 10 + side(1, 30), 8 + side(2, 30))
}

fn pack(order: usize) -> Vec<Crate> {
    let mut sizes: Vec<_> =
        (0..40 + scramble(order) % 120).map(|i| product_size(scramble(order * 256 + i) % 500)).collect();
    sizes.sort_by_key(|size| -size.element_product());
    let mut crates: Vec<Crate> = Vec::new();
    for size in sizes {
        if !crates.iter_mut().any(|open| open.load(size)) {
            let mut fresh = Crate { boxes: Vec::new(), corners: vec![IVec3::ZERO] };
            fresh.load(size);
            crates.push(fresh);
        }
    }
    crates
}

fn main() {
    let crates: Vec<_> = (0..1500).into_par_iter().flat_map_iter(pack).collect();
    let places: i64 =
        crates.iter().flat_map(|full| &full.boxes).map(|cuboid| (cuboid.high.z + cuboid.low.x) as i64).sum();
    println!("{} {places}", crates.len());
}
