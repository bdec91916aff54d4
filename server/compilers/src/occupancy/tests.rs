use super::*;
use gpulint_base::limit;

fn h100() -> Target {
    let limits = [
        (limit::GROUP_SIZE, 1024),
        (limit::LOCAL_MEMORY_BYTES, 227 << 10),
        (limit::REGISTERS_PER_GROUP, 64 << 10),
        (limit::THREADS_PER_UNIT, 2048),
        (limit::GROUPS_PER_UNIT, 32),
        (limit::REGISTERS_PER_UNIT, 64 << 10),
        (limit::LOCAL_MEMORY_BYTES_PER_UNIT, 228 << 10),
    ];
    Target {
        architecture: Some("sm_90".into()),
        sub_group_sizes: vec![32],
        limits: limits.map(|(name, value)| (name.to_owned(), value)).into(),
        ..Target::default()
    }
}

fn on_h100(registers: u32, threads: Option<u64>, dynamic_bytes: u64) -> Occupancy {
    let unit = Unit::of(&h100(), &Usage::default()).unwrap();
    let kernel = Block { threads: 0, registers, shared_bytes: 0, barriers: 0 };
    Occupancy::at(&unit, kernel, &(32..=1024), threads, Some(dynamic_bytes), Language::Cuda)
}

#[test]
fn the_blocks_that_fit_are_those_that_an_h100_gave() {
    let numbers = |line: &str| line.split(' ').map(|it| it.parse().unwrap()).collect::<Vec<u64>>();
    let recorded = include_str!("h100.txt").lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<_> = recorded.map(numbers).collect();
    let unit = Unit::of(&h100(), &Usage::default()).unwrap();
    assert!(rows.len() > 50);
    for row in &rows[1..] {
        let [registers, fixed, barriers, dynamic, ref expected @ ..] = row[..] else { panic!() };
        let (registers, shared_bytes) = (registers as u32, fixed + dynamic);
        let fit = |&threads| unit.blocks(Block { threads, registers, shared_bytes, barriers }).0;
        assert_eq!(rows[0].iter().map(fit).collect::<Vec<_>>(), expected, "{row:?}");
    }
}

#[test]
fn the_limiter_is_named_with_what_would_raise_it() {
    let cases = [
        (on_h100(32, Some(256), 0), 100, None, ""),
        (on_h100(32, Some(32), 0), 50, Some(Limiter::BlockSize), "100% with 64 threads per block"),
        (
            on_h100(64, Some(256), 0),
            50,
            Some(Limiter::Registers),
            "62% with at most 48 registers per thread",
        ),
        (
            on_h100(255, None, 0),
            12,
            Some(Limiter::Registers),
            "18% with at most 168 registers per thread",
        ),
        (
            on_h100(32, Some(32), 64 << 10),
            4,
            Some(Limiter::SharedMemory),
            "100% with 1024 threads per block, if its shared memory need not grow, or 6% with at most 57344 bytes of shared memory per block",
        ),
        (
            on_h100(32, Some(32), 128),
            50,
            Some(Limiter::BlockSize),
            "100% with 64 threads per block and shared memory enlarged to match",
        ),
    ];
    for (found, percent, limiter, advice) in cases {
        let told = found.advice.as_deref().unwrap_or_default();
        assert_eq!((found.percent, found.limiter, told), (percent, limiter, advice));
    }
}

#[test]
fn a_launch_that_cannot_run_has_no_occupancy() {
    for (threads, bytes) in [(2048, 0), (u64::MAX, 0), (32, 228 << 10), (32, u64::MAX)] {
        assert_eq!(on_h100(32, Some(threads), bytes).percent, 0);
    }
}
