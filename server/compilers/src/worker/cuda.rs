//! NVRTC, and NVIDIA's driver.

use crate::protocol::{Built, CudaDriver, CudaRelease, Device, Input};
use cudarc::driver::result::{self as driver, DriverError};
use cudarc::driver::sys::{self as driver_sys, CUdevice_attribute};
use cudarc::nvrtc::result as nvrtc;
use cudarc::nvrtc::sys::{self as nvrtc_sys, nvrtcResult};
use gpulint_base::{ToolkitVersion, limit};
use std::ffi::{CStr, CString};
use std::path::Path;

/// Loads NVRTC by its full path, for good. cudarc panics where it finds no library.
fn load(library: &Path) -> Result<(), String> {
    // SAFETY: Loading runs the library's initialisers, which is what this process is for.
    let loaded = unsafe { libloading::Library::new(library) };
    std::mem::forget(loaded.map_err(|error| format!("{}: {error}", library.display()))?);
    // SAFETY: As above.
    let is_present = unsafe { nvrtc_sys::is_culib_present() };
    is_present.then_some(()).ok_or_else(|| format!("{} could not be loaded", library.display()))
}

pub(super) fn release(library: &Path) -> Result<CudaRelease, String> {
    load(library)?;
    let (mut major, mut minor, mut count) = (0, 0, 0);
    // SAFETY: Each pointer is to a live integer, and the list is as long as NVRTC says.
    let architectures = unsafe {
        nvrtc_sys::nvrtcVersion(&mut major, &mut minor);
        nvrtc_sys::nvrtcGetNumSupportedArchs(&mut count);
        let mut architectures = vec![0; count as usize];
        nvrtc_sys::nvrtcGetSupportedArchs(architectures.as_mut_ptr());
        architectures
    };
    Ok(CudaRelease {
        version: Some(ToolkitVersion { major: major as u16, minor: minor as u16 }),
        architectures: architectures.into_iter().map(|number| number as u32).collect(),
    })
}

pub(super) fn build(library: &Path, input: &Input) -> Result<Built, String> {
    load(library)?;
    let source = CString::new(input.source.as_str()).map_err(|error| error.to_string())?;
    let program =
        nvrtc::create_program(&source, Some(c"main.cu")).map_err(|error| error.to_string())?;
    // SAFETY: The program is live until it is destroyed, last of all.
    let (compiled, log) = unsafe {
        let compiled = nvrtc::compile_program(program, &input.arguments);
        let log = nvrtc::get_program_log(program).unwrap_or_default();
        let _ = nvrtc::destroy_program(program);
        (compiled, log)
    };
    let bytes: Vec<u8> = log.iter().map(|byte| byte.to_ne_bytes()[0]).collect();
    let log = CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned();
    match compiled {
        Err(error) if error.0 != nvrtcResult::NVRTC_ERROR_COMPILATION => {
            Err(format!("NVRTC gave {:?}: {}", error.0, log.trim()))
        }
        _ => Ok(Built { passed: compiled.is_ok(), log, kernels: Vec::new() }),
    }
}

pub(super) fn driver() -> Result<CudaDriver, String> {
    // SAFETY: Loading runs the library's initialisers, which is what this process is for.
    if !unsafe { driver_sys::is_culib_present() } {
        return Err("NVIDIA's driver is not installed".into());
    }
    ask_driver().map_err(|error| format!("NVIDIA's driver gave {:?}", error.0))
}

fn ask_driver() -> Result<CudaDriver, DriverError> {
    driver::init()?;
    let mut packed = 0;
    // SAFETY: The pointer is to a live integer.
    unsafe { driver_sys::cuDriverGetVersion(&mut packed) }.result()?;
    let version =
        ToolkitVersion { major: (packed / 1000) as u16, minor: (packed % 1000 / 10) as u16 };
    let devices = (0..driver::device::get_count()?).map(|index| describe(index, version));
    Ok(CudaDriver { version, devices: devices.collect::<Result<_, _>>()? })
}

fn describe(index: i32, version: ToolkitVersion) -> Result<Device, DriverError> {
    use CUdevice_attribute::*;

    let device = driver::device::get(index)?;
    // SAFETY: The driver has just given this device.
    let ask = |attribute| unsafe { driver::device::get_attribute(device, attribute) };
    let limits = [
        (limit::LOCAL_MEMORY_BYTES, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        (limit::CONSTANT_MEMORY_BYTES, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
        (limit::GROUP_SIZE, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        (limit::GROUP_SIZE_BY_AXIS[0], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
        (limit::GROUP_SIZE_BY_AXIS[1], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
        (limit::GROUP_SIZE_BY_AXIS[2], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z),
        (limit::GRID_SIZE_BY_AXIS[0], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
        (limit::GRID_SIZE_BY_AXIS[1], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
        (limit::GRID_SIZE_BY_AXIS[2], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z),
        (limit::THREADS_PER_UNIT, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        (limit::GROUPS_PER_UNIT, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        (limit::REGISTERS_PER_UNIT, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        (
            limit::LOCAL_MEMORY_BYTES_PER_UNIT,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
        ),
    ];
    let known = limits.into_iter().filter_map(|(name, attribute)| {
        Some((name.to_owned(), ask(attribute).ok().filter(|&value| value > 0)? as u64))
    });
    let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok(Device {
        index: index as usize,
        name: driver::device::get_name(device)?,
        platform: "CUDA".into(),
        driver_version: version.to_string(),
        vendor: "nvidia".into(),
        is_gpu: true,
        architecture: Some(format!("sm_{major}{minor}")),
        limits: known.collect(),
        sub_group_sizes: vec![ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE)? as u32],
        ..Device::default()
    })
}
