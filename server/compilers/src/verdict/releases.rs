//! Failures that come of the installed compiler's release, where the code may be for another.
//!
//! Toolkits' libraries change between releases; the user's own names do not.

use super::findings::tidy;
use super::place;
use crate::attempt::Attempt;
use crate::backend::{Tool, cuda, hip};
use crate::discovery::{Rocm, Toolkit};
use crate::log::Message;
use crate::task::{Skip, Task};

const INSTALL_THAT_RELEASE: &str = "install the release that the code is for, first on the PATH";
const NAME_THE_RELEASE: &str = "install the release that the code is for, first on the PATH; or, \
                                if it must build with this one, set `cuda-toolkit` in gpulint.toml";

pub(super) fn skip(task: &Task<'_>, attempt: &Attempt) -> Option<Skip> {
    attempt.errors().find_map(|error| {
        let (cause, help) = match &attempt.setup.tool {
            Tool::Nvcc(_, toolkit) | Tool::Nvrtc(_, toolkit) => other_cuda(task, toolkit, error)?,
            Tool::Hip(_, rocm) => other_rocm(task, rocm, error)?,
            _ => other_sycl(attempt, error)?,
        };
        let skip = Skip::new(format!("{cause}: {}", tidy(&error.text)), help);
        Some(skip.at(place::of(task.program, error)))
    })
}

fn other_cuda(
    task: &Task<'_>,
    toolkit: &Toolkit,
    error: &Message,
) -> Option<(String, &'static str)> {
    let library = regex!(
        r#"(?i)"(?:__|(?:nv)?cuda|tex|surf|thrust|cub\b|cooperative_groups|(?-i:CU|cu[A-Z]))|not a template"#
    );
    let (is_about_library, title) = (library.is_match(&error.text), toolkit.title(task.runner));
    if let Some(named) = task.unit().cuda_toolkit {
        return (cuda::is_other_release(toolkit, task) && is_about_library).then(|| {
            (format!("the project is for CUDA {named}, and {title} differs"), INSTALL_THAT_RELEASE)
        });
    }
    let installed = toolkit.release(task.runner).version?.major;
    let cause = if removed_in(error).is_some_and(|release| release <= installed) {
        format!("it is written for a release before {title}")
    } else {
        let name = cuda::lacked_architecture(toolkit, task).filter(|_| is_about_library)?;
        format!("it is built for {name}, and so with another release than {title}")
    };
    Some((cause, NAME_THE_RELEASE))
}

/// The major release of CUDA that removed or changed what an error is about.
fn removed_in(error: &Message) -> Option<u16> {
    let in_12 = regex!(
        r#"(?x)^(?:texture|surface)\ is\ not\ a\ template | "(?:texture|surface)(?:Reference)?"\ is\ undefined
            | "cuda(?:(?:Bind|Unbind)(?:Texture|Surface)|Get(?:Texture|Surface)(?:Reference|Alignment)|ProfilerInitialize)
            | "cudaDeviceSynchronize"\)\ from\ a\ __(?:device|global)__"#
    );
    let in_13 = regex!(
        r#"(?x)"cuda(?:Thread(?:Synchronize|Exit|[GS]et(?:Limit|CacheConfig))|SetDoubleFor\w+|LaunchParams|\w+MultiDevice\w*)"
            | "cudaDeviceProp"\ has\ no\ member\ "(?:(?:memoryC|c)lockRate|computeMode|deviceOverlap|kernelExecTimeoutEnabled
                |maxTexture1DLinear|singleToDoublePrecisionPerfRatio|cooperativeMultiDeviceLaunch)"
            | "cudaMemLocation" | "CUctxCreateParams | "(?:const\ )?cudaGraphEdgeData | multi_grid"#
    );
    [(in_12, 12), (in_13, 13)].into_iter().find(|(it, _)| it.is_match(&error.text)).map(|it| it.1)
}

/// Each release of ROCm adds to HIP, and distributions ship old ones.
fn other_rocm(task: &Task<'_>, rocm: &Rocm, error: &Message) -> Option<(String, &'static str)> {
    const CURRENT: u16 = 6;
    let own_name = regex!(
        r"'(?:const )?(?:_+[a-zA-Z]|hip|HIP|roc|make_|(?:un)?safeAtomic|cooperative_groups)"
    );
    let name = error.undeclared_name().or(error.missing_member());
    let meant = regex!(r"did you mean '(\w+)'").captures(&error.text);
    if name.zip(meant).is_some_and(|(name, meant)| strsim::osa_distance(name, &meant[1]) == 1)
        || error.text.contains("needs target feature")
    {
        return None;
    }
    let may_differ =
        !hip::is_own_release(rocm, task) || rocm.version.is_none_or(|it| it.major < CURRENT);
    let is_in_its_headers = || error.places().any(|it| it.path.contains("include/hip/"));
    let is_about_hip = own_name.is_match(&error.text);
    (is_about_hip && name.is_some() || may_differ && (is_about_hip || is_in_its_headers())).then(
        || {
            let help = "install the release that the code is for, and set ROCM_PATH to it";
            (format!("it may be for another release than {}", rocm.title()), help)
        },
    )
}

fn other_sycl(attempt: &Attempt, error: &Message) -> Option<(String, &'static str)> {
    let extension = regex!(r"in namespace 'sycl::(?:_V1::)?ext|'(?:hipsycl|acpp|adaptivecpp)'");
    extension.is_match(&error.text).then(|| {
        (
            format!("this {} lacks an extension of SYCL", attempt.setup.tool.title()),
            INSTALL_THAT_RELEASE,
        )
    })
}
