// Names the peptide behind each mass spectrum: cuts up proteins, and scores the pieces that have about the right mass.
use rayon::prelude::*;

fn scramble(n: usize) -> usize {
    let mut h = (n as u32).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    h = (h ^ h >> 16).wrapping_mul(0x45D9F3B);
    (h ^ h >> 16) as usize
}

const ACIDS: &[u8] = b"GASPVTCLNDQKEMHFRYW";
const MASSES: [f64; 19] = [
    57.021, 71.037, 87.032, 97.053, 99.068, 101.048, 103.009, 113.084, 114.043, 115.027, 128.059, 128.095, 129.043,
    131.04, 137.059, 147.068, 156.101, 163.063, 186.079,
];

#[derive(Default)]
struct Peptide {
    letters: Vec<u8>,
    mass: f64,
}

struct Spectrum {
    mass: f64,
    peaks: Vec<f64>,
}

fn digest(protein: usize, mass_of: &[f64; 128]) -> Vec<Peptide> {
    let mut peptides = Vec::new();
    let mut piece = Peptide::default();
    for i in 0..500 {
        let acid = ACIDS[scramble(protein * 500 + i) % ACIDS.len()];
        piece.letters.push(acid);
        piece.mass += mass_of[acid as usize];
        if acid == b'K' || acid == b'R' {
            if (6..=30).contains(&piece.letters.len()) {
                peptides.push(piece);
            }
            piece = Peptide::default();
        }
    }
    peptides
}

fn measure(peptide: &Peptide, seed: usize, mass_of: &[f64; 128]) -> Spectrum {
    let mut peaks: Vec<_> =
        (0..40).map(|i| 50.0 + (scramble(seed * 128 + i) % 10_000) as f64 * peptide.mass / 10_000.0).collect();
    let mut mass = 0.0;
    for (i, &acid) in peptide.letters.iter().enumerate() {
        mass += mass_of[acid as usize];
        if scramble(seed * 128 + 64 + i) % 3 != 0 {
            peaks.push(mass);
        }
    }
    peaks.sort_by(f64::total_cmp);
    Spectrum { mass: peptide.mass, peaks }
}

fn shared_peaks(peptide: &Peptide, peaks: &[f64], mass_of: &[f64; 128]) -> usize {
    let (mut shared, mut at, mut mass) = (0, 0, 0.0);
    for &acid in &peptide.letters {
        mass += mass_of[acid as usize];
        while at < peaks.len() && peaks[at] < mass - 0.02 {
            at += 1;
        }
        if at < peaks.len() && peaks[at] < mass + 0.02 {
            shared += 1;
        }
    }
    shared
}

fn identify(spectrum: &Spectrum, library: &[Peptide], mass_of: &[f64; 128]) -> (usize, usize) {
    let low = library.partition_point(|peptide| peptide.mass < spectrum.mass - 1.5);
    let mut best = (0, 0);
    for (peptide, i) in library[low..].iter().take_while(|peptide| peptide.mass < spectrum.mass + 1.5).zip(low..) {
        let score = shared_peaks(peptide, &spectrum.peaks, mass_of);
        if score > best.0 {
            best = (score, i);
        }
    }
    best
}

fn main() {
    let mut mass_of = [0.0; 128];
    for (&acid, mass) in ACIDS.iter().zip(MASSES) {
        mass_of[acid as usize] = mass;
    }
    let mut library: Vec<_> = (0..4000).into_par_iter().flat_map_iter(|protein| digest(protein, &mass_of)).collect();
    library.par_sort_by(|a, b| a.mass.total_cmp(&b.mass));
    let spectra: Vec<_> =
        (0..10_000).into_par_iter().map(|i| measure(&library[scramble(i) % library.len()], i, &mass_of)).collect();
    let hits: Vec<_> = spectra.par_iter().map(|spectrum| identify(spectrum, &library, &mass_of)).collect();
    let correct = (0..hits.len()).filter(|&i| hits[i].1 == scramble(i) % library.len()).count();
    println!("{} {correct} {}", library.len(), hits.iter().map(|(score, _)| score).sum::<usize>());
}
