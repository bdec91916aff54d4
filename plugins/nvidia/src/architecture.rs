//! The architectures, and the toolkits that build for each.
//!
//! Sources: the compute capabilities appendix of the CUDA programming guide for the limits, and
//! the toolkits' release notes for what each added and dropped. The tests check the latter against
//! nvcc 12.9 and 13.2.

use gpulint_sdk::{BuildTarget, setting, targets};
use std::fmt;

/// A CUDA toolkit's release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toolkit(pub u8, pub u8);

impl Toolkit {
    /// The last release that the tables cover.
    pub const NEWEST: Self = Self(13, 2);

    /// The one that the user or the build names.
    pub fn named() -> Option<Self> {
        let version = setting("cuda-toolkit")?;
        let (major, minor) = version.split_once('.')?;
        Some(Self(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CUDA {}.{}", self.0, self.1)
    }
}

pub struct Chip {
    pub number: u32,
    pub description: &'static str,
    pub added: Toolkit,
    pub dropped: Option<Toolkit>,
    /// Shared memory for one block and for a multiprocessor, in KiB.
    pub shared_kib: Option<(u64, u64)>,
    /// Threads, blocks and KiB of registers on a multiprocessor.
    pub resident: Option<(u64, u64, u64)>,
}

const fn chip(
    number: u32,
    description: &'static str,
    added: Toolkit,
    shared_kib: (u64, u64),
    resident: (u64, u64, u64),
) -> Chip {
    let dropped = match number {
        10 => Some(Toolkit(6, 5)),
        11..20 => Some(Toolkit(7, 0)),
        20..30 => Some(Toolkit(9, 0)),
        30..35 => Some(Toolkit(11, 0)),
        35..50 => Some(Toolkit(12, 0)),
        50..75 | 101 => Some(Toolkit(13, 0)),
        _ => None,
    };
    Chip {
        number,
        description,
        added,
        dropped,
        shared_kib: Some(shared_kib),
        resident: Some(resident),
    }
}

/// These chips came with this toolkit or with any before it.
pub const BEFORE_THE_TABLES: Toolkit = Toolkit(6, 0);

static CHIPS: [Chip; 31] = [
    chip(10, "Tesla: GeForce 8800", BEFORE_THE_TABLES, (16, 16), (768, 8, 8)),
    chip(11, "Tesla: GeForce 9800", BEFORE_THE_TABLES, (16, 16), (768, 8, 8)),
    chip(12, "Tesla: GeForce GT 240", BEFORE_THE_TABLES, (16, 16), (1024, 8, 16)),
    chip(13, "Tesla: GTX 280, C1060", BEFORE_THE_TABLES, (16, 16), (1024, 8, 16)),
    chip(20, "Fermi: GTX 480, C2050", BEFORE_THE_TABLES, (48, 48), (1536, 8, 32)),
    chip(21, "Fermi: GTX 560", BEFORE_THE_TABLES, (48, 48), (1536, 8, 32)),
    chip(30, "Kepler: GTX 680", BEFORE_THE_TABLES, (48, 48), (2048, 16, 64)),
    chip(32, "Kepler: Jetson TK1", BEFORE_THE_TABLES, (48, 48), (2048, 16, 64)),
    chip(35, "Kepler: K20, K40", BEFORE_THE_TABLES, (48, 48), (2048, 16, 64)),
    chip(37, "Kepler: K80", Toolkit(6, 5), (48, 112), (2048, 16, 128)),
    chip(50, "Maxwell: GTX 750", BEFORE_THE_TABLES, (48, 64), (2048, 32, 64)),
    chip(52, "Maxwell: GTX 980, M40", Toolkit(6, 5), (48, 96), (2048, 32, 64)),
    chip(53, "Maxwell: Jetson TX1, Nano", Toolkit(7, 0), (48, 64), (2048, 32, 64)),
    chip(60, "Pascal: P100", Toolkit(8, 0), (48, 64), (2048, 32, 64)),
    chip(61, "Pascal: GTX 1080, P40", Toolkit(8, 0), (48, 96), (2048, 32, 64)),
    chip(62, "Pascal: Jetson TX2", Toolkit(8, 0), (48, 64), (2048, 32, 64)),
    chip(70, "Volta: V100", Toolkit(9, 0), (96, 96), (2048, 32, 64)),
    chip(72, "Volta: Jetson Xavier", Toolkit(9, 1), (96, 96), (2048, 32, 64)),
    chip(75, "Turing: RTX 2080, T4", Toolkit(10, 0), (64, 64), (1024, 16, 64)),
    chip(80, "Ampere: A100", Toolkit(11, 0), (163, 164), (2048, 32, 64)),
    chip(86, "Ampere: RTX 3090, A10", Toolkit(11, 1), (99, 100), (1536, 16, 64)),
    chip(87, "Ampere: Jetson Orin", Toolkit(11, 4), (163, 164), (1536, 16, 64)),
    Chip {
        shared_kib: None,
        resident: None,
        ..chip(88, "Ampere", Toolkit(13, 0), (0, 0), (0, 0, 0))
    },
    chip(89, "Ada: RTX 4090, L40", Toolkit(11, 8), (99, 100), (1536, 24, 64)),
    chip(90, "Hopper: H100, H200", Toolkit(11, 8), (227, 228), (2048, 32, 64)),
    chip(100, "Blackwell: B200", Toolkit(12, 8), (227, 228), (2048, 32, 64)),
    chip(101, "Blackwell: Jetson Thor, before CUDA 13", Toolkit(12, 8), (227, 228), (1536, 24, 64)),
    chip(103, "Blackwell: B300", Toolkit(12, 9), (227, 228), (2048, 32, 64)),
    chip(110, "Blackwell: Jetson Thor", Toolkit(13, 0), (227, 228), (1536, 24, 64)),
    chip(120, "Blackwell: RTX 5090", Toolkit(12, 8), (99, 100), (1536, 24, 64)),
    chip(121, "Blackwell: DGX Spark", Toolkit(12, 9), (99, 100), (1536, 24, 64)),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    /// `a`: with the instructions that only this chip has.
    Specific,
    /// `f`: with those that its family has.
    Family,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Architecture {
    /// 86 for sm_86.
    pub number: u32,
    pub variant: Variant,
}

pub fn all() -> impl Iterator<Item = Architecture> {
    let variants = [Variant::Plain, Variant::Specific, Variant::Family];
    let of_chip =
        move |chip: &Chip| variants.map(|variant| Architecture { number: chip.number, variant });
    CHIPS.iter().flat_map(of_chip).filter(|architecture| architecture.exists())
}

impl Architecture {
    /// Reads `sm_90a`, `compute_90a` or `lto_90a`.
    pub fn parse(name: &str) -> Option<Self> {
        let (_, rest) =
            name.split_once('_').filter(|(it, _)| matches!(*it, "sm" | "compute" | "lto"))?;
        let (digits, variant) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, Variant::Specific),
            (_, Some(digits)) => (digits, Variant::Family),
            _ => (rest, Variant::Plain),
        };
        let number = digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))?;
        Some(Self { number, variant }).filter(|architecture| architecture.exists())
    }

    fn exists(self) -> bool {
        // From 300 on it is far more likely a value of `__CUDA_ARCH__` than a future chip.
        let may_be_newer = (101..300).contains(&self.number);
        let first = match self.variant {
            Variant::Plain => 0,
            Variant::Specific => 90,
            Variant::Family => 100,
        };
        self.number >= first && (may_be_newer || self.chip().is_some())
    }

    /// `None` where it is newer than the tables.
    pub fn chip(self) -> Option<&'static Chip> {
        CHIPS.iter().find(|chip| chip.number == self.number)
    }

    /// The first toolkit that builds for it.
    pub fn added(self) -> Option<Toolkit> {
        let variant = match self.variant {
            Variant::Plain => BEFORE_THE_TABLES,
            Variant::Specific => Toolkit(12, 0),
            Variant::Family => Toolkit(12, 9),
        };
        Some(self.chip()?.added.max(variant))
    }

    /// The first toolkit that no longer does.
    pub fn dropped(self) -> Option<Toolkit> {
        self.chip()?.dropped
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.variant {
            Variant::Plain => "",
            Variant::Specific => "a",
            Variant::Family => "f",
        };
        write!(f, "sm_{}{suffix}", self.number)
    }
}

/// An NVIDIA target of the code under check.
pub struct Gpu {
    pub target: BuildTarget,
    pub architecture: Architecture,
}

impl Gpu {
    pub fn named() -> Vec<Self> {
        let gpu = |target: BuildTarget| {
            let architecture = Architecture::parse(target.architecture.as_deref()?)?;
            Some(Self { target, architecture })
        };
        targets().into_iter().filter_map(gpu).collect()
    }
}
