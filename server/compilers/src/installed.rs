//! The machine's own devices as targets.

use crate::discovery::Discovery;
use crate::protocol::Device;
use crate::runner::Runner;
use gpulint_base::{Language, Target, feature};
use std::sync::Arc;

const PREFIX: &str = "installed:";

pub(crate) type KnownTargets<'a> = &'a dyn Fn(&str) -> Option<Arc<Target>>;

pub(crate) fn is_installed(target: &Target) -> bool {
    target.name.starts_with(PREFIX)
}

/// `installed:nvidia-h100-80gb-hbm3`.
pub(crate) fn target_name(device: &Device) -> String {
    let name = device.name.to_lowercase().replace("(r)", "").replace("(tm)", "");
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    format!("{PREFIX}{}", words.join("-"))
}

/// One target for each kind of device and each driver's view of it, since limits differ by driver.
pub(crate) fn targets(
    discovery: &Discovery,
    runner: &Runner,
    known: KnownTargets<'_>,
) -> Result<Vec<Arc<Target>>, String> {
    let cuda = discovery.cuda_driver(runner).map(|driver| driver.devices.as_slice());
    let opencl = discovery.opencl_devices(runner);
    let mut targets: Vec<_> = cuda.into_iter().flatten().map(|it| cuda_target(it, known)).collect();
    for device in opencl.into_iter().flatten() {
        let mut target = opencl_target(device, known);
        // SYCL reaches an NVIDIA GPU through CUDA.
        target.languages.retain(|&it| it == Language::OpenCl || device.vendor != "nvidia");
        targets.push(target);
    }
    // A CPU counts only where there is nothing else.
    let cpus = opencl.into_iter().flatten().filter(|device| !device.is_gpu).map(target_name);
    let cpus: Vec<_> = cpus.collect();
    if targets.len() > cpus.len() {
        targets.retain(|target| !cpus.contains(&target.name));
    }
    targets.sort_by(|a, b| a.name.cmp(&b.name));
    targets.dedup_by(|a, b| a.name == b.name);
    if targets.is_empty() {
        let reasons = [cuda.err().map(str::to_owned), opencl.err().map(ToString::to_string)];
        let reasons = Vec::from_iter(reasons.into_iter().flatten());
        return Err(format!("no device is installed: {}", reasons.join(", and ")));
    }
    Ok(targets.into_iter().map(Arc::new).collect())
}

/// The devices that `choice` names: `all`, or part of a device's name or its platform's.
pub(crate) fn chosen(devices: &[Device], choice: &str) -> Vec<Arc<Target>> {
    let choice = choice.to_lowercase();
    let is_chosen = |device: &&Device| {
        let names = [&device.name, &device.platform];
        choice == "all" || names.iter().any(|name| name.to_lowercase().contains(&choice))
    };
    let mut targets: Vec<_> =
        devices.iter().filter(is_chosen).map(|it| opencl_target(it, &|_| None)).collect();
    targets.dedup_by(|a, b| a.name == b.name);
    targets.into_iter().map(Arc::new).collect()
}

/// What a plugin knows of the architecture, under what the driver says of the device.
fn described(device: &Device, known: KnownTargets<'_>) -> Target {
    let from_plugin = device.architecture.as_deref().and_then(known);
    let mut target = from_plugin.map(Arc::unwrap_or_clone).unwrap_or_default();
    target.description =
        format!("{} ({}, driver {})", device.name, device.platform, device.driver_version);
    target.vendor.clone_from(&device.vendor);
    target.architecture.clone_from(&device.architecture);
    target.limits.extend(device.limits.clone());
    if !device.sub_group_sizes.is_empty() {
        target.sub_group_sizes.clone_from(&device.sub_group_sizes);
    }
    target
}

fn cuda_target(device: &Device, known: KnownTargets<'_>) -> Target {
    Target {
        name: format!("{PREFIX}{}", device.architecture.as_deref().unwrap_or_default()),
        languages: vec![Language::Cuda, Language::Sycl],
        ..described(device, known)
    }
}

fn opencl_target(device: &Device, known: KnownTargets<'_>) -> Target {
    let described = described(device, known);
    let mut features = device.features.clone();
    // A driver may compute with `half` and list no extension for it.
    features.extend(described.features.iter().flat_map(|it| it.get(feature::FP16)).cloned());
    Target {
        name: target_name(device),
        languages: vec![Language::OpenCl, Language::Sycl],
        opencl_versions: device.opencl_versions.clone(),
        features: Some(features),
        ..described
    }
}
