use super::*;
use crate::memory::HeapSettings;

const MEGABYTE: u64 = 1 << 20;

fn heap(cap: Option<u64>) -> Arc<Heap> {
    Arc::new(Heap::new(HeapSettings { cap, threads: 2, is_checked: false, failing_allocation: None }))
}

/// Allocates until the cap refuses.
fn exhaust(allocator: &mut Allocator, bytes: u64) -> Vec<Address> {
    std::iter::from_fn(|| allocator.allocate(bytes)).collect()
}

fn free_all(allocator: &mut Allocator, blocks: Vec<Address>, bytes: u64) {
    for block in blocks {
        // SAFETY: each was allocated with that size, and is freed once.
        unsafe { allocator.free(block, bytes) };
    }
}

#[test]
fn blocks_of_every_size_keep_their_bytes() {
    let heap = heap(None);
    let mut allocator = Allocator::new(heap.clone());
    let mut allocate = |bytes: u64| {
        let block = allocator.allocate(bytes).unwrap();
        // SAFETY: the block has that many bytes.
        unsafe { block.fill(bytes as u8, bytes) };
        (block, bytes)
    };
    let blocks: Vec<_> = (0..20).flat_map(|_| 1..700).map(&mut allocate).collect();
    for (block, bytes) in blocks {
        // SAFETY: the block is alive, has been filled, and is freed once.
        unsafe {
            assert!((0..bytes).all(|at| block.offset(at).read::<u8>() == bytes as u8));
            allocator.free(block, bytes);
        }
    }
    allocator.settle();
    assert_eq!((heap.live_bytes(), heap.budget.taken()), (0, 0));
}

#[test]
fn what_one_size_has_freed_serves_any_other() {
    let mut allocator = Allocator::new(heap(Some(MEGABYTE)));
    for bytes in [40, 512, 100_000, 48] {
        let blocks = exhaust(&mut allocator, bytes);
        assert!((MEGABYTE * 85 / 100..=MEGABYTE).contains(&(blocks.len() as u64 * bytes)), "with {bytes} bytes");
        free_all(&mut allocator, blocks, bytes);
    }
}

#[test]
fn what_one_thread_has_freed_serves_another() {
    let heap = heap(Some(MEGABYTE));
    let [mut maker, mut freer] = [(); 2].map(|()| Allocator::new(heap.clone()));
    let counts = [(); 3].map(|()| {
        let blocks = exhaust(&mut maker, 64);
        let count = blocks.len();
        std::thread::scope(|scope| _ = scope.spawn(|| free_all(&mut freer, blocks, 64)));
        freer.rest();
        count
    });
    assert_eq!(counts, [counts[0]; 3]);
}

#[test]
fn live_bytes_leave_out_the_rest_of_a_page() {
    let heap = heap(None);
    let mut allocator = Allocator::new(heap.clone());
    allocator.allocate(40).unwrap();
    allocator.settle();
    assert_eq!((heap.live_bytes(), heap.budget.taken()), (40, PAGE));
}

#[test]
fn a_kept_value_is_dropped_with_the_heap_or_taken_back() {
    let (mut allocator, value) = (Allocator::new(heap(None)), Arc::new(()));
    let [first, _] = [(); 2].map(|()| allocator.keep(value.clone()).unwrap());
    // SAFETY: it is taken back once.
    drop(unsafe { allocator.take_back(first) });
    assert_eq!(Arc::strong_count(&value), 2);
    drop(allocator);
    assert_eq!(Arc::strong_count(&value), 1);
}
