// Finds the two lane markings in each frame of a dashboard camera, with an edge filter and a Hough transform.
use rayon::prelude::*;
use std::f64::consts::PI;

const WIDTH: usize = 640;
const HEIGHT: usize = 360;
const FRAMES: i32 = 80;
const ANGLES: usize = 180;
const REACH: i32 = 736;

struct Point {
    x: i32,
    y: i32,
}

fn hash(n: u32) -> u32 {
    let x = n.wrapping_mul(747796405).wrapping_add(2891336453);
    let x = ((x >> ((x >> 28) + 4)) ^ x).wrapping_mul(277803737);
    (x >> 22) ^ x
}

fn shade(frame: i32, x: i32, y: i32) -> u8 {
    let middle = WIDTH as i32 / 2 + (frame - FRAMES / 2) * y / 200;
    let is_paint = ((x - middle).abs() - 20 - y * 2 / 3).abs() < 3;
    let grain = hash(((frame * HEIGHT as i32 + y) * WIDTH as i32 + x) as u32) % 48;
    grain as u8 + if is_paint { 190 } else { 60 }
}

fn edges_of_row(image: &[u8], y: usize) -> Vec<Point> {
    let pixel = |at: usize| image[at] as i32;
    let mut edges = Vec::new();
    for x in 1..WIDTH - 1 {
        let at = y * WIDTH + x;
        let left = pixel(at - WIDTH - 1) + 2 * pixel(at - 1) + pixel(at + WIDTH - 1);
        let right = pixel(at - WIDTH + 1) + 2 * pixel(at + 1) + pixel(at + WIDTH + 1);
        let top = pixel(at - WIDTH - 1) + 2 * pixel(at - WIDTH) + pixel(at - WIDTH + 1);
        let bottom = pixel(at + WIDTH - 1) + 2 * pixel(at + WIDTH) + pixel(at + WIDTH + 1);
        if (right - left).abs() + (bottom - top).abs() > 170 {
            edges.push(Point { x: x as i32, y: y as i32 });
        }
    }
    edges
}

fn main() {
    // The direction of each angle, in 1024ths.
    let radians = |angle: usize| angle as f64 * PI / ANGLES as f64;
    let cosines: Vec<i32> = (0..ANGLES).map(|a| (1024.0 * radians(a).cos()).round() as i32).collect();
    let sines: Vec<i32> = (0..ANGLES).map(|a| (1024.0 * radians(a).sin()).round() as i32).collect();

    let mut image = vec![0; WIDTH * HEIGHT];
    let (mut edge_count, mut checksum) = (0, 0);
    for frame in 0..FRAMES {
        image.par_chunks_mut(WIDTH).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = shade(frame, x as i32, y as i32);
            }
        });
        let edges: Vec<Point> = (1..HEIGHT - 1).into_par_iter().flat_map_iter(|y| edges_of_row(&image, y)).collect();

        // The best line at each angle, as its votes, its angle and its distance from the corner.
        let lines: Vec<(i32, usize, usize)> = (0..ANGLES)
            .into_par_iter()
            .map(|angle| {
                let mut votes = vec![0; 2 * REACH as usize];
                for edge in &edges {
                    votes[(REACH + ((edge.x * cosines[angle] + edge.y * sines[angle]) >> 10)) as usize] += 1;
                }
                let most = *votes.iter().max().unwrap();
                (most, angle, votes.iter().position(|&count| count == most).unwrap())
            })
            .collect();
        for side in lines.chunks(ANGLES / 2) {
            let &(votes, angle, distance) = side.iter().max().unwrap();
            checksum += votes as usize + 1000 * angle + 7 * distance;
        }
        edge_count += edges.len();
    }
    println!("{edge_count} {checksum}");
}
