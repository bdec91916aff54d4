//! A kernel's launches, in words.

use crate::session::View;
use gpulint_base::{Language, Launch, Location};
use gpulint_compilers::Limiter;

/// Each one's place, and its sizes: `4 blocks of 16 × 16 threads`.
pub fn launches(view: &View, kernel: &Location) -> Vec<(Location, String)> {
    let mut found = Vec::new();
    for analysis in &view.analyses {
        for launch in view
            .workspace
            .engine
            .launches(analysis)
            .iter()
            .filter(|it| it.kernel_location == *kernel)
        {
            let told = (launch.location.clone(), sizes(launch, analysis.unit.language));
            found.extend((!found.contains(&told)).then_some(told));
        }
    }
    found
}

fn sizes(launch: &Launch, language: Language) -> String {
    let (grid, block) = (extent(launch.grid), extent(launch.block));
    let shape = match (language.dialect(), grid.as_str(), block.as_str()) {
        (_, "?", "?") => "sizes that are set at run time".to_owned(),
        (Language::Cuda, "?", _) => format!("blocks of {block} threads"),
        (Language::Cuda, "1", _) => format!("1 block of {block} threads"),
        (Language::Cuda, ..) => format!("{grid} blocks of {block} threads"),
        (_, "?", _) => format!("work-groups of {block} work-items"),
        _ => format!("{grid} work-items in work-groups of {block}"),
    };
    let memory = Limiter::SharedMemory.name(language);
    match launch.dynamic_bytes {
        Some(0) => shape,
        bytes => format!("{shape}, with {} bytes of {memory}", extent([bytes, Some(1), Some(1)])),
    }
}

/// `?` stands for a size that is known only at run time.
fn extent(axes: [Option<u64>; 3]) -> String {
    let count =
        if axes == [None; 3] { 0 } else { axes.iter().rposition(|&it| it != Some(1)).unwrap_or(0) };
    let sizes = axes[..=count].iter().map(|size| size.map_or("?".into(), |it| it.to_string()));
    sizes.collect::<Vec<String>>().join(" × ")
}
