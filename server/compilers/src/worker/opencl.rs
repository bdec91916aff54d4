//! Installed OpenCL runtimes.

use super::capabilities::Capabilities;
use crate::log::Usage;
use crate::protocol::{Built, Device, Input, NoDevice};
use gpulint_base::{ClVersion, limit};
use opencl3::context::Context;
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BINARY, ClError, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::kernel::create_program_kernels;
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::CStr;

/// From `cl_intel_required_subgroup_size`.
const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

/// Contexts are slow to make, so each device's is kept.
#[derive(Default)]
pub(super) struct Runtime {
    contexts: BTreeMap<usize, Context>,
}

impl Runtime {
    pub fn build(&mut self, device: usize, input: &Input) -> Result<Built, String> {
        let context = match self.contexts.entry(device) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let devices = all_devices().map_err(|why| why.to_string())?;
                let (_, device) = devices.get(device).ok_or("the device is gone")?;
                entry.insert(Context::from_device(device).map_err(failure("clCreateContext"))?)
            }
        };
        let mut program = Program::create_from_source(context, &input.source)
            .map_err(failure("clCreateProgramWithSource"))?;
        let passed = match program.build(context.devices(), &input.arguments.join(" ")) {
            Ok(()) => true,
            // NVIDIA's driver gives the second when ptxas refuses a kernel.
            Err(ClError(CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BINARY)) => false,
            Err(error) => return Err(failure("clBuildProgram")(error)),
        };
        let log = program.get_build_log(context.default_device()).unwrap_or_default();
        let kernels = if passed { usage(&program, context) } else { Vec::new() };
        Ok(Built { passed, log, kernels })
    }
}

fn failure(call: &str) -> impl Fn(ClError) -> String {
    move |error| format!("{call} gave {error}")
}

fn usage(program: &Program, context: &Context) -> Vec<Usage> {
    let device = context.default_device();
    let kernels = create_program_kernels(program).unwrap_or_default();
    let usage = kernels.iter().map(|kernel| Usage {
        symbol: kernel.function_name().unwrap_or_default(),
        local_memory_bytes: kernel.get_local_mem_size(device).ok(),
        ..Usage::default()
    });
    usage.collect()
}

fn all_devices() -> Result<Vec<(Platform, cl::Device)>, NoDevice> {
    let platforms = match get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => Err(NoDevice::NoLoader),
        Ok(platforms) if !platforms.is_empty() => Ok(platforms),
        _ => Err(NoDevice::NoPlatform),
    }?;
    let devices = platforms.into_iter().flat_map(|platform| {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        ids.into_iter().map(move |id| (platform, cl::Device::new(id)))
    });
    Ok(devices.filter(|(_, device)| device.compiler_available().unwrap_or(false)).collect())
}

pub(super) fn devices() -> Result<Vec<Device>, NoDevice> {
    let devices = all_devices()?;
    if devices.is_empty() {
        return Err(NoDevice::EmptyPlatforms);
    }
    let described = devices.iter().enumerate().map(|(index, (platform, device))| {
        let name = device.name().unwrap_or_default().trim().to_owned();
        let capabilities = capabilities(device);
        Device {
            index,
            platform: platform.name().unwrap_or_default(),
            driver_version: device.driver_version().unwrap_or_default(),
            vendor: vendor(device),
            is_gpu: device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0),
            architecture: architecture(device, &name),
            opencl_versions: capabilities.versions(),
            features: capabilities.features(),
            limits: limits(device),
            sub_group_sizes: sub_group_sizes(device),
            name,
        }
    });
    Ok(described.collect())
}

fn vendor(device: &cl::Device) -> String {
    match device.vendor_id() {
        Ok(0x10de) => "nvidia".into(),
        Ok(0x1002) => "amd".into(),
        Ok(0x8086) => "intel".into(),
        _ => device.vendor().unwrap_or_default().to_lowercase(),
    }
}

fn architecture(device: &cl::Device, name: &str) -> Option<String> {
    match (device.compute_capability_major_nv(), device.compute_capability_minor_nv()) {
        (Ok(major), Ok(minor)) => Some(format!("sm_{major}{minor}")),
        // ROCm names a device by its target: `gfx90a:sramecc+:xnack-`.
        _ => name.split(':').next().filter(|name| name.starts_with("gfx")).map(str::to_owned),
    }
}

fn capabilities(device: &cl::Device) -> Capabilities {
    let unpack = |packed: u32| (packed >> 22) * 100 + (packed >> 12 & 0x3ff) * 10;
    let versions = device.opencl_c_all_versions().unwrap_or_default().into_iter();
    let features = device.opencl_c_features().unwrap_or_default().into_iter().filter_map(|entry| {
        Some(CStr::from_bytes_until_nul(&entry.name).ok()?.to_string_lossy().into_owned())
    });
    Capabilities {
        c_version: device.opencl_c_version().unwrap_or_default(),
        c_versions: versions.map(|entry| ClVersion(unpack(entry.version) as u16)).collect(),
        c_features: features.collect(),
        extensions: device.extensions().unwrap_or_default(),
        has_images: device.image_support().unwrap_or(false),
        is_full_profile: device.profile().is_ok_and(|profile| profile == "FULL_PROFILE"),
    }
}

fn limits(device: &cl::Device) -> BTreeMap<String, u64> {
    let whole = [
        (limit::LOCAL_MEMORY_BYTES, device.local_mem_size()),
        (limit::CONSTANT_MEMORY_BYTES, device.max_constant_buffer_size()),
        (limit::CONSTANT_ARGUMENTS, device.max_constant_args().map(u64::from)),
        (limit::PARAMETER_BYTES, device.max_parameter_size().map(|size| size as u64)),
        (limit::GROUP_SIZE, device.max_work_group_size().map(|size| size as u64)),
    ];
    let axes = device.max_work_item_sizes().unwrap_or_default().into_iter();
    let by_axis = limit::GROUP_SIZE_BY_AXIS.into_iter().zip(axes.map(|size| Ok(size as u64)));
    let all = whole.into_iter().chain(by_axis);
    all.filter_map(|(name, value)| Some((name.to_owned(), value.ok()?))).collect()
}

fn sub_group_sizes(device: &cl::Device) -> Vec<u32> {
    if let Ok(size) = device.wrap_size_nv().or_else(|_| device.wavefront_width_amd()) {
        return vec![size];
    }
    let bytes = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|&size| usize::from_ne_bytes(size) as u32).collect()
}
